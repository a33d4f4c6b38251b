"""Every GraphQL document that the desk sends. Page sizes keep each under Shopify's cost limit of 1,000 points."""

API_VERSION = "2026-10"

_MONEY = "fragment Paid on MoneyBag { presentmentMoney { amount currencyCode } }"
_REFUND = """
fragment Refunded on Refund {
  id note createdAt totalRefundedSet { ...Paid }
  transactions(first: 10) { nodes { id kind status errorCode amountSet { ...Paid } } }
}"""
_REFUND_LINES = """
fragment Units on RefundLineItemConnection {
  pageInfo { hasNextPage endCursor }
  nodes { lineItem { id } quantity subtotalSet { ...Paid } totalTaxSet { ...Paid } }
}"""

SHOP = "query Shop { shop { name } currentAppInstallation { accessScopes { handle } } }"

ORDERS_NAMED = "query OrdersNamed($query: String!) { orders(first: 20, query: $query) { nodes { id name } } }"

ORDER = f"""
query Order($id: ID!, $after: String) {{
  order(id: $id) {{
    id name email tags processedAt cancelledAt displayFulfillmentStatus taxesIncluded presentmentCurrencyCode
    customer {{ firstName lastName tags }}
    shippingAddress {{ countryCodeV2 }}
    fulfillments {{ status createdAt deliveredAt }}
    disputes {{ status }}
    totalPriceSet {{ ...Paid }}
    totalReceivedSet {{ ...Paid }}
    totalRefundedShippingSet {{ ...Paid }}
    totalDiscountsSet {{ ...Paid }}
    shippingLines(first: 10) {{ nodes {{ discountedPriceSet {{ ...Paid }} taxLines {{ priceSet {{ ...Paid }} }} }} }}
    transactions {{ id kind status gateway manualPaymentGateway parentTransaction {{ id }} amountSet {{ ...Paid }} }}
    refunds {{
      ...Refunded
      refundLineItems(first: 25) {{ ...Units }}
      refundShippingLines(first: 10) {{ nodes {{ subtotalAmountSet {{ ...Paid }} taxAmountSet {{ ...Paid }} }} }}
    }}
    lineItems(first: 50, after: $after) {{
      pageInfo {{ hasNextPage endCursor }}
      nodes {{
        id name sku quantity currentQuantity refundableQuantity
        product {{ tags }}
        originalUnitPriceSet {{ ...Paid }}
        discountAllocations {{ allocatedAmountSet {{ ...Paid }} }}
        taxLines {{ priceSet {{ ...Paid }} }}
      }}
    }}
  }}
}}{_REFUND}{_REFUND_LINES}
{_MONEY}"""

REFUND_LINES = f"""
query RefundLines($id: ID!, $after: String) {{
  refund(id: $id) {{ refundLineItems(first: 100, after: $after) {{ ...Units }} }}
}}{_REFUND_LINES}
{_MONEY}"""

REFUNDS = f"""
query Refunds($query: String, $after: String) {{
  orders(first: 20, after: $after, query: $query, sortKey: ID) {{
    pageInfo {{ hasNextPage endCursor }}
    nodes {{ id name refunds {{ ...Refunded }} }}
  }}
}}{_REFUND}
{_MONEY}"""

REFUND_CREATE = f"""
mutation RefundCreate($input: RefundInput!, $key: String!) {{
  refundCreate(input: $input) @idempotent(key: $key) {{
    refund {{ ...Refunded }}
    userErrors {{ message }}
  }}
}}{_REFUND}
{_MONEY}"""
