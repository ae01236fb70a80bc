import subprocess

import yaml
from flask import Flask, request

from shop.catalogue import find_products, list_products
from shop.inputs import page_number, search_term

app = Flask(__name__)


@app.get("/products")
def products():
    return {"products": list_products(page_number())}


@app.get("/search")
def search():
    return {"products": find_products(search_term())}


@app.post("/labels")
def print_label():
    subprocess.run(f"lp -t {request.form['title']} label.pdf", shell=True, check=True)
    return {"printed": True}


@app.post("/prices")
def import_prices():
    prices = yaml.load(request.data, Loader=yaml.Loader)
    return {"imported": len(prices)}
