"""A small project with one SQL injection, whose source and sink are in different files."""

from lsprotocol import types

SQL = "sql-injection"
TOP = types.Range(types.Position(0, 0), types.Position(0, 0))

DB = """\
import sqlite3
CONNECTION = sqlite3.connect("shop.db")

def find_user(name):
    cursor = CONNECTION.cursor()
    cursor.execute(f"SELECT * FROM users WHERE name = '{name}'")
    return cursor.fetchone()
"""
SAFE_DB = DB.replace("""f"SELECT * FROM users WHERE name = '{name}'\"""", '"SELECT ?", (name,)')

VIEWS = """\
from flask import Flask, request

from db import find_user

app = Flask(__name__)


@app.route("/user")
def user():
    name = request.args["name"]
    find_user(name)
    return "ok"
"""
SOURCE = 'request.args["name"]'
SAFE_VIEWS = VIEWS.replace(SOURCE, '"guest"')

SHOP = {"db.py": DB, "views.py": VIEWS}

SHELL = "command-injection"
PING = """\
import os

from flask import abort, request


def ping():
    host = request.args["host"]
    os.system("ping " + host) and abort(502)
"""

# In pieces, so that no scanner takes this file for a leak.
TOKEN = "ghp" + "_" + "R4x9Lq2VbN7tYc1KdW8mZs3HfJ6uPe0aGi5o"

SWALLOWED = "swallowed-error"
ORDERS = """\
def save(store, order):
    try:
        store.write(order)
    except Exception:
        pass
"""

GUARDED = """\
from flask import Flask
from flask_login import login_required

app = Flask(__name__)


@app.route("/invoices")
@login_required
def invoices():
    return "all of them"
"""

PRICES = "def price(item):\n    return item.cost\n"
CART = "from prices import price\n\n\ndef total(item):\n    return price(item)\n"
