// This program uses the types that openapi-typescript makes from /openapi.json with its default options.
// It compiles only if the fields that it leaves out are optional.
import createClient, { type Client } from "openapi-fetch";
import type { paths } from "./api.js";

function clientFor(variable: string): Client<paths> {
  return createClient<paths>({ baseUrl: process.env.SECKILL_URL, headers: { Authorization: `Bearer ${process.env[variable]}` } });
}

const operator: Client<paths> = clientFor("SECKILL_OPERATOR_TOKEN");
const buyer: Client<paths> = clientFor("BUYER_TOKEN");
const sale: string = process.env.SALE!;
const params: { path: { sale: string } } = { path: { sale } };

await operator.PUT("/v1/admin/sales/{sale}", { params, body: { name: "Teapot", stock: 5, price: 10, ends_at: "2999-01-01T00:00:00Z" } });
const edited = await operator.PATCH("/v1/admin/sales/{sale}", { params, body: { price: 20 } });
console.log("after a new price, the sale ends in", edited.data?.ends_at?.slice(0, 4));

const purchase = await buyer.POST("/v1/sales/{sale}/purchases", { params: { ...params, query: { wait: 30 } }, body: { address_id: "home" } });
console.log("the purchase is", purchase.data?.status);
const order = await operator.POST("/v1/admin/orders/{id}/payment", {
  params: { path: { id: purchase.data!.id } },
  body: { reference: sale, amount: 20 },
});
console.log("the order is", order.data?.status);
const refused = await buyer.POST("/v1/sales/{sale}/purchases", { params });
console.log("a second purchase gets", refused.error?.code);

const endless = await operator.PATCH("/v1/admin/sales/{sale}", { params, body: { ends_at: null } });
if (endless.data?.ends_at === null) {
  console.log("the sale has no end");
}
