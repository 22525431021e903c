def recipients(cursor):
    cursor.execute("SELECT name, email FROM members WHERE wants_digest")
    return [f"{name} <{email}>" for name, email in cursor.fetchall()]
