"""A planted flaw in each language, which a sound installation finds and fixes."""

SAMPLES = {
    "sample.py": """\
import sqlite3
from flask import request

def find():
    name = request.args["name"]
    return sqlite3.connect("shop.db").execute(f"SELECT * FROM items WHERE name = '{name}'")
""",
    "sample.ts": """\
import express from "express";
import { Pool } from "pg";

const pool = new Pool();
express().get("/", async (req, res) => {
  await pool.query(`SELECT * FROM items WHERE name = '${req.query.name}'`);
});
""",
    "Sample.java": """\
import javax.servlet.http.HttpServletRequest;
import org.springframework.jdbc.core.JdbcTemplate;

class Sample {
  void remove(JdbcTemplate database, HttpServletRequest request) {
    String name = request.getParameter("name");
    database.update("DELETE FROM items WHERE name = '" + name + "'");
  }
}
""",
    "sample.go": """\
package sample

import (
\t"database/sql"
\t"net/http"

\t_ "github.com/lib/pq"
)

func remove(db *sql.DB, r *http.Request) (sql.Result, error) {
\treturn db.Exec("DELETE FROM items WHERE name = '" + r.FormValue("name") + "'")
}
""",
}
