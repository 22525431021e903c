def in_category(db, category_id):
    return db.execute(
        "SELECT id, name, price FROM products WHERE category_id = ? ORDER BY added_at DESC",
        (category_id,),
    ).fetchall()
