#!/usr/bin/env python3
"""A small site with a login, for the manual's examples: python3 examples/invoices.py [PORT]

Sign in as ann@example.com with the password correct-horse. The site listens on loopback only, and forgets its logins and
payments when it stops.
"""

import json
import secrets
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

INVOICES = [
    {"customer": "Corner Cafe", "amount": "120.00", "status": "Paid"},
    {"customer": "Hill Farm", "amount": "86.50", "status": "Due"},
    {"customer": "Mill Books", "amount": "42.00", "status": "Due"},
]
TOKENS = set()

PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>
  body {{ font: 16px/1.5 system-ui, sans-serif; max-width: 36rem; margin: 2rem auto }}
  th, td {{ padding: .25rem 1rem .25rem 0; text-align: left }}
</style>
<h1>{title}</h1>
{body}
"""

LOGIN_FORM = """<form method="post" action="/login">
  <p><label>Email <input name="email" type="email"></label></p>
  <p><label>Password <input name="password" type="password"></label></p>
  <button>Sign in</button>
</form>
"""

INVOICE_TABLE = """<table>
  <thead><tr><th>Customer</th><th>Amount</th><th>Status</th><th>Action</th></tr></thead>
  <tbody>{rows}</tbody>
</table>
<p role="status"></p>
<script>
  async function markPaid(button, number) {{
    const notice = document.querySelector("[role=status]");
    const response = await fetch(`/api/invoices/${{number}}/pay`, {{ method: "POST" }});
    if (!response.ok) {{
      console.error(`The payment failed with status ${{response.status}}`);
      notice.textContent = "The invoice could not be saved.";
      return;
    }}
    const invoice = await response.json();
    button.closest("tr").cells[2].textContent = invoice.status;
    button.remove();
    notice.textContent = `${{invoice.customer}} has paid ${{invoice.amount}}.`;
  }}
</script>
"""


def invoice_row(number, invoice):
    button = f'<button onclick="markPaid(this, {number})">Mark paid</button>'
    cells = [*invoice.values(), button if invoice["status"] == "Due" else ""]
    return "<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = urlsplit(self.path).path
        if path == "/login":
            self.send_page(200, "Sign in", LOGIN_FORM)
        elif path != "/":
            self.send_page(404, "Not found", "")
        elif self.is_signed_in():
            rows = "".join(invoice_row(number, invoice) for number, invoice in enumerate(INVOICES))
            self.send_page(200, "Invoices", INVOICE_TABLE.format(rows=rows))
        else:
            self.send(303, {"Location": "/login"})

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        payments = {f"/api/invoices/{number}/pay": invoice for number, invoice in enumerate(INVOICES)}
        if self.path == "/login":
            self.sign_in(parse_qs(body))
        elif self.path not in payments:
            self.send(404, {})
        elif self.is_signed_in():
            payments[self.path]["status"] = "Paid"
            self.send(200, {"Content-Type": "application/json"}, json.dumps(payments[self.path]))
        else:
            self.send(403, {})

    def sign_in(self, form):
        if form == {"email": ["ann@example.com"], "password": ["correct-horse"]}:
            token = secrets.token_hex(16)
            TOKENS.add(token)
            self.send(303, {"Location": "/", "Set-Cookie": f"invoices={token}; HttpOnly; SameSite=Lax"})
        else:
            self.send_page(403, "Sign in", '<p role="alert">Wrong email or password.</p>' + LOGIN_FORM)

    def is_signed_in(self):
        cookies = self.headers.get("Cookie", "").split("; ")
        return any(f"invoices={token}" in cookies for token in list(TOKENS))

    def send_page(self, status, title, body):
        self.send(status, {"Content-Type": "text/html; charset=utf-8"}, PAGE.format(title=title, body=body))

    def send(self, status, headers, body=""):
        content = body.encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        """Prints nothing, so that the site can share a terminal with the examples."""


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8420), Handler)
    print(f"Serving http://127.0.0.1:{server.server_port}", flush=True)
    try:
        server.serve_forever()
    except KeyboardInterrupt:
        pass
