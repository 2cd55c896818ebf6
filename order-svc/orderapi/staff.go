package orderapi

import (
	"time"

	"seckill/internal/page"
	"seckill/internal/rpc"
)

// Member is a member of the shop's staff.
type Member struct {
	Name      string    `json:"name"`
	Role      string    `json:"role"`
	CreatedAt time.Time `json:"created_at"`
	// Token is set only in the API's reply to the request that added the member. This service never sees it.
	Token string `json:"token,omitzero" gorm:"-"`
}

// Admission asks for a member to be added. A repeat with the same TokenHash finds that member.
type Admission struct {
	Name      string `json:"name"`
	Role      string `json:"role"`
	TokenHash string `json:"token_hash"`
	Cause     Cause  `json:"cause,omitzero"`
}

// Removal asks for a member to be removed.
type Removal struct {
	Name  string `json:"name"`
	Cause Cause  `json:"cause,omitzero"`
}

// The calls about staff.
const (
	AddMember    rpc.Endpoint[Admission, Member]               = "/rpc/staff/add"
	RemoveMember rpc.Endpoint[Removal, Member]                 = "/rpc/staff/remove"
	ListStaff    rpc.Endpoint[page.Request, page.List[Member]] = "/rpc/staff/list"
	// FindMembers returns, by hash, the members whose tokens have the hashes.
	FindMembers rpc.Endpoint[[]string, map[string]Member] = "/rpc/staff/find"
)
