from flask import Blueprint, g, jsonify, request

from shop.auth import login_required

orders = Blueprint("orders", __name__)
PAGE_SIZE = 50


@orders.get("/orders")
@login_required
def list_orders():
    status = request.args.get("status", "open")
    rows = g.db.execute(
        "SELECT id, total, placed_at FROM orders"
        " WHERE customer_id = ? AND status = ?"
        " ORDER BY placed_at DESC LIMIT ?",
        (g.customer_id, status, PAGE_SIZE),
    )
    return jsonify([dict(row) for row in rows])
