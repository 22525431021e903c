_ORDERS = {
    "newest": "added_at DESC",
    "cheapest": "price ASC",
    "name": "name ASC",
}


def order_clause(choice):
    return _ORDERS.get(choice, _ORDERS["newest"])
