def add_member(cursor, name, email):
    cursor.execute(
        "INSERT INTO members (name, email) VALUES (%s, %s) RETURNING id",
        (name, email),
    )
    return cursor.fetchone()[0]
