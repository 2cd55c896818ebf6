package web

import (
	"context"

	"seckill/internal/page"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/internal/auth"
	"seckill/seckill-api/shopapi"
)

func (a *api) serveStaff() {
	serve(a, shopapi.GetMe, func(ctx context.Context, _ shopapi.None) (shopapi.Me, error) {
		return shopapi.Me{Name: callOf(ctx).actor, Role: callOf(ctx).role}, nil
	})
	serve(a, shopapi.AddStaff, a.addStaff)
	serve(a, shopapi.ListStaff, func(ctx context.Context, in page.Request) (page.List[shopapi.Member], error) {
		return orderapi.ListStaff.Call(ctx, a.Orders, in)
	})
	serve(a, shopapi.RemoveStaff, func(ctx context.Context, in shopapi.NamePath) (shopapi.Member, error) {
		return orderapi.RemoveMember.Call(ctx, a.Orders, orderapi.Removal{Name: in.Name, Cause: causeOf(ctx)})
	})
}

func (a *api) addStaff(ctx context.Context, in shopapi.WithBody[shopapi.NewMember]) (shopapi.Member, error) {
	token, hash := auth.NewStaffToken()
	member, err := orderapi.AddMember.Call(ctx, a.Orders, orderapi.Admission{
		Name: in.Body.Name, Role: string(in.Body.Role), TokenHash: hash, Cause: causeOf(ctx),
	})
	member.Token = token
	return member, err
}
