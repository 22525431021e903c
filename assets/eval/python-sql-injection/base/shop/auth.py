from functools import wraps

from flask import abort, g, session


def login_required(view):
    @wraps(view)
    def guarded(*args, **kwargs):
        if "customer_id" not in session:
            abort(401)
        g.customer_id = session["customer_id"]
        return view(*args, **kwargs)

    return guarded
