"""`quern inspect`: its answers on every target, who may ask for them, and its export. web/tests drives the page."""

import http.client
import json
import signal
import socket
import time
from urllib.parse import urlencode, urlsplit

import pytest

from harness.targets import on

SALES = "id,shop,amount,day\n" + "".join(
    f"{i},{'north' if i % 4 else 'south'},{'' if i > 118 else i * 10},2026-01-{i % 3 + 1:02}\n" for i in range(1, 121)
)
TOTALS = """-- Takings by shop.
with big as (select * from {{ ref('sales') }} where amount > 1160),
     "by shop" (shop, n) as (select shop, count(*) from big group by shop)
select shop, n from "by shop"
"""


class Server:
    def __init__(self, project, *arguments):
        self.running = project.start("quern", "inspect", "--json", *arguments)
        self.running.wait_for(r'"listening".*\n')
        self.url = urlsplit(json.loads(self.running.outcome.stdout.splitlines()[-1])["url"])

    def send(self, path, method="GET", **headers):
        connection = http.client.HTTPConnection(self.url.netloc, timeout=60)
        connection.request(method, path, headers=headers)
        return connection

    def fetch(self, path, method="GET", **headers):
        connection = self.send(path, method, **headers)
        try:
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def path(self, question, **subject):
        return f"{self.url.path}api/{question}?{urlencode(subject)}"

    def ask(self, question, **subject):
        return json.loads(self.fetch(self.path(question, **subject))[1])

    def nodes(self):
        return {node["name"]: node for node in self.ask("project")["nodes"]}


@pytest.fixture
def shop(project):
    project.write("seeds/sales.csv", SALES)
    project.models(totals=TOTALS)
    project.build()
    return project


def text_under(folder):
    return "".join(file.read_text() for file in folder.rglob("*") if file.is_file())


@on("all")
def test_a_model_has_its_text_columns_rows_steps_and_summaries(shop):
    server = Server(shop)
    totals = server.nodes()["totals"]
    assert (totals["status"], totals["description"], totals["deps"]) == ("fresh", "Takings by shop.", ["sales"])
    definition = server.ask("definition", node="totals")
    assert definition["source"] == TOTALS
    assert definition["sql"] == json.loads(shop.quern("compile", "--json").stdout)["models"][0]["sql"]
    assert [step["name"] for step in definition["steps"]] == ["big", "by shop"]
    assert sorted(row[0] for row in server.ask("rows", node="totals", step="big")["rows"]) == ["117", "118"]
    assert server.ask("rows", node="totals", step="by shop")["rows"] == [["north", "2"]]
    assert [column["name"] for column in server.ask("columns", node="totals")] == ["shop", "n"]

    pages = [server.ask("rows", node="sales", page=page) for page in (1, 2, 3, 4)]
    assert [(len(page["rows"]), page["total"]) for page in pages] == [(50, 120), (50, 120), (20, 120), (0, 120)]
    assert sorted(int(row[0]) for page in pages for row in page["rows"]) == list(range(1, 121))

    ids, shops, amounts, days = server.ask("summary", node="sales")["columns"]
    assert (ids["range"], ids["distinct"], [bar["count"] for bar in ids["bars"]]) == (["1", "120"], 120, [5] * 24)
    assert shops["bars"] == [{"label": "north", "count": 90}, {"label": "south", "count": 30}]
    assert (amounts["nulls"], amounts["range"]) == (2, ["10", "1180"])
    assert days["bars"] == [{"label": f"2026-01-0{day}", "count": 40} for day in (1, 2, 3)]
    assert server.ask("lineage")[1]["columns"][0] == {"name": "shop", "from": [["sales", "shop", False]]}


@on("parquet")
def test_an_edit_ends_an_old_failure(shop):
    server = Server(shop)
    shop.models(totals="select nonsense")
    shop.build(code=1)
    assert server.nodes()["totals"]["status"] == "fail"
    shop.models(totals=TOTALS)
    assert server.nodes()["totals"]["rowCount"] == 1
    shop.models(totals="select 2 as n")
    totals = server.nodes()["totals"]
    assert (totals["status"], totals["reason"], "error" in totals) == ("stale", "its SQL changed", False)


@on("duckdb", "sqlite")
def test_a_write_to_the_file_is_noticed_and_a_read_is_not(shop):
    server = Server(shop)
    revision = server.ask("revision")
    server.ask("rows", node="sales")
    assert server.ask("revision") == revision
    shop.quern("query", "--write", "delete from sales where id = 1")
    assert server.ask("revision") != revision


@on("all")
def test_states_and_failing_rows_follow_builds_that_the_server_does_not_block(shop):
    server = Server(shop)
    server.ask("rows", node="totals")
    revision = server.ask("revision")
    assert server.ask("revision") == revision
    tests = '/* config: {"tests": {"amount": ["not_null"], "shop": [{"unique": true, "severity": "warn"}]}} */'
    shop.models(checked=f"{tests} select id, shop, amount from sales", broken="select nonsense from sales")
    shop.models(totals=TOTALS.replace("1160", "0"), after="select * from checked")
    shop.write("tests/apart.sql", "select s.id, t.n from sales s join totals t on s.shop = t.shop and s.id = 4")
    assert server.ask("revision") != revision
    assert "SQL" in server.nodes()["totals"]["reason"]

    revision = server.ask("revision")
    shop.build(code=1)
    assert server.ask("revision") != revision
    nodes = server.nodes()
    assert {name: node["status"] for name, node in nodes.items()} == {
        **dict.fromkeys(["sales", "totals"], "fresh"),
        **dict.fromkeys(["broken", "checked", "checked.amount.not_null", "test/apart"], "fail"),
        "checked.shop.unique": "warn",
        "after": "stale",
    }
    assert "nonsense" in nodes["broken"]["error"]["message"]
    failing = server.ask("rows", node="checked.amount.not_null")
    assert (sorted(row[0] for row in failing["rows"]), failing["rejected"]) == (["119", "120"], True)
    assert server.ask("rows", node="test/apart")["rows"] == [["4", "29"]]
    assert "has not been built" in server.ask("rows", node="after")["error"]["message"]

    spans = {span["name"]: span for span in server.ask("project")["run"]["spans"]}
    assert spans["totals"]["worker"] >= 1
    assert spans["test/apart"]["startedMs"] >= spans["totals"]["startedMs"] + spans["totals"]["durationMs"] > 0


@on("all")
def test_a_slow_query_ends_with_its_request_and_with_the_server(shop):
    shop.models(slow=f"with endless as (select * from ({shop.target.slow_query}) q) select * from endless")
    server = Server(shop)
    slow = server.path("rows", node="slow", step="endless")
    abandoned = server.send(slow)
    time.sleep(0.3)
    abandoned.close()
    shop.start("quern", "run", "totals").finish(0, timeout=20)  # On DuckDB, it needs the file that the query held.
    waiting = server.send(slow)
    time.sleep(0.3)
    server.running.process.send_signal(signal.SIGINT)
    assert json.loads(server.running.finish(0, timeout=20).stdout.splitlines()[-1])["ok"]
    waiting.close()


@on("postgres")
def test_a_step_cannot_write(shop):
    shop.database.sql("create sequence main.counter")
    shop.models(draws="with drawn as (select nextval('main.counter') as n) select * from drawn")
    assert "read-only" in Server(shop).ask("rows", node="draws", step="drawn")["error"]["message"]


@on("parquet")
def test_only_a_local_reader_with_the_token_is_answered(shop):
    server, other = Server(shop), Server(shop)
    assert server.url.hostname == "127.0.0.1" and server.url.path != other.url.path
    path, port = server.path("project"), server.url.port
    assert server.fetch(path, Host=f"localhost:{port}", Origin=f"http://localhost:{port}")[0] == 200
    assert server.fetch(server.url.path)[0] == 200
    for refused in ("/", "/api/project", other.path("project")):
        assert server.fetch(refused)[0] == 403
    for headers in (
        {"Host": f"localhost.invalid:{port}"},
        {"Origin": "null"},
        {"Origin": f"http://{other.url.netloc}"},
    ):
        assert server.fetch(path, **headers)[0] == 403
    assert server.fetch(path, "DELETE")[0] == 405
    for subject in ({"node": "nothing"}, {"node": "totals", "step": "sales"}, {"node": "sales", "page": "0"}):
        assert server.fetch(server.path("rows", **subject))[0] == 400
    assert "cannot listen" in shop.quern("inspect", "--port", str(port), code=1).stderr


@on("parquet")
def test_awkward_values_and_large_tables_are_summarised(project):
    project.models(
        odd="from (values ('nan'::double, 9007199254740993, null, [1]), (-1e308, 9007199254740992, null, [1]),"
        "(1e308, 9007199254740992, null, []))",
        large="select range as n from range(300000)",
    )
    project.build()
    server = Server(project)
    reals, wholes, nulls, lists = server.ask("summary", node="odd")["columns"]
    assert [float(end) for end in reals["range"]] == [-1e308, 1e308]
    assert wholes["range"] == ["9007199254740992", "9007199254740993"]
    assert (nulls["nulls"], nulls["bars"], lists["bars"][0]) == (3, [], {"label": "[1]", "count": 2})
    large = server.ask("summary", node="large")
    assert (large["total"], large["examined"], large["random"]) == (300000, 100000, True)
    assert int(large["columns"][0]["range"][1]) > 200000


@on("parquet")
def test_secrets_reach_neither_the_page_nor_an_export(project):
    project.env["API_TOKEN"] = "swordfish-one"
    project.write("quern.json", '{"vars": {"password": "swordfish-two"}}')
    project.models(m="with k as (select getenv('API_TOKEN') || {{ var('password') | quote }} as k) select 1 from k")
    project.build()
    server = Server(project)
    answers = [server.ask("definition", node="m"), server.ask("rows", node="m", step="k")]
    assert len(answers[1]["rows"]) == 1 and "swordfish" not in json.dumps(answers)
    project.quern("inspect", "--export", "site", "--rows")
    assert "swordfish" not in text_under(project.root / "site")


@on("parquet")
def test_a_secret_that_a_model_publishes_is_masked(project):
    project.env["API_TOKEN"] = "swordfish"
    project.write("quern.json", '{"vars": {"word": "swordfish"}}')
    project.models(m="select {{ var('word') | quote }}, 'https://example.com/?page=2' as link")
    project.write("tests/t.sql", '/* config: {"severity": "warn"} */ from m')
    project.build()
    server = Server(project)
    answers = [server.ask("rows", node="m"), server.ask("summary", node="m"), server.ask("rows", node="test/t")]
    assert answers[0]["rows"] == answers[2]["rows"] == [["***", "https://example.com/?page=2"]]
    assert "swordfish" not in json.dumps(answers)
    project.quern("inspect", "--export", "site", "--rows")
    assert "swordfish" not in text_under(project.root / "site")


@on("parquet")
def test_a_secret_is_masked_where_it_is_escaped(project):
    project.env["API_TOKEN"] = secret = "sword\"fi'sh\\es"
    project.write("quern.json", json.dumps({"vars": {"word": secret}}))
    project.models(
        m="select [t] as list, {'k': t} as struct, to_json(t) as json from (select {{ var('word') | quote }} as t)"
    )
    project.build()
    server = Server(project)
    answers = [server.ask(what, node="m") for what in ("rows", "summary", "definition")]
    assert len(answers[0]["rows"]) == 1 and "sword" not in json.dumps(answers)


@on("parquet")
def test_a_target_that_is_down_leaves_the_graph_and_the_sql(project):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        connection = {"type": "postgres", "host": "127.0.0.1", "port": closed.getsockname()[1], "database": "x"}
        project.write("quern.json", json.dumps({"connection": connection}))
        project.models(a="select 1 as n")
        server = Server(project)
        assert "refused" in server.ask("project")["problem"]["message"]
        assert server.nodes()["a"]["status"] == "unknown"
        assert server.ask("definition", node="a")["sql"] == "select 1 as n"
        assert "no states" in project.quern("inspect", "--export", "site").stderr


@on("all")
def test_an_export_has_rows_only_if_asked(shop):
    shop.models(quotes="select cast(shop as integer) as n from sales")  # Some engines' error quotes the value.
    shop.start("quern", "build").finish(0, 1)
    data = shop.root / "site/quern-data"
    shop.quern("inspect", "--export", "site", "--rows")
    assert "north" in text_under(data)
    shop.write("site/CNAME", "mine")
    shop.quern("inspect", "--export", "site")
    assert "Takings by shop." in text_under(data) and '"amount"' in text_under(data)
    assert "north" not in text_under(data)
    assert (shop.root / "site/CNAME").read_text() == "mine"


@on("parquet")
def test_an_export_replaces_only_an_export(shop):
    shop.write("docs/index.html", "mine")
    assert "refused" in shop.quern("inspect", "--export", "docs", code=1).stderr
    assert text_under(shop.root / "docs") == "mine"
    assert "cannot write" in shop.quern("inspect", "--export", "docs/index.html", code=1).stderr
    shop.models(unbuilt="select 1 as n")
    assert shop.quern("inspect", "--export", "site").stdout == "wrote site/index.html\n"
    before = text_under(shop.root / "site")
    shop.models(a="select * from b", b="select * from a")
    shop.quern("inspect", "--export", "site", code=1)
    assert text_under(shop.root / "site") == before
    shop.quern("inspect", "--rows", code=2)
