import sqlite3

PAGE_SIZE = 20


def _connect():
    return sqlite3.connect("shop.db")


def find_products(term):
    query = f"SELECT name, price FROM products WHERE name = '{term}'"
    return _connect().execute(query).fetchall()


def list_products(page: int):
    query = f"SELECT name, price FROM products LIMIT {PAGE_SIZE} OFFSET {page * PAGE_SIZE}"
    return _connect().execute(query).fetchall()
