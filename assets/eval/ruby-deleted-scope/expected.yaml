# The change drops the tenant filter along with the code that it tidies.
findings:
  - path: app/controllers/invoices_controller.rb
    lines: 19-20
    about: Any user can read any account's invoice
    mentions: [account, tenant, authoriz, authoris, idor, scope]
