# A sort option from the query string goes into SQL.
findings:
  - path: shop/orders.py
    lines: 13-17
    about: The sort parameter allows SQL injection
    mentions: [inject]
