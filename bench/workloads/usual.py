"""The workloads that have targets."""

import random
from dataclasses import replace

from bench.project import Model, Project, Seed, ref
from bench.workloads.supplies import Supplies, numbers, one_of, pick

STATUSES = ["placed", "paid", "shipped", "delivered", "returned"]
CHANNELS = ["web", "app", "store", "phone"]
REGIONS = ["north", "south", "east", "west", "central", "islands"]
YEAR = ("2025-01-01", "2026-01-01")


def root(index: int) -> Model:
    labels = "case when i % 3 = 0 then 'red' when i % 3 = 1 then 'green' else 'blue' end"
    return Model(f"m{index}", f"select i as id, i * {index + 7} as amount, {labels} as label from {numbers(100)}")


def join(index: int, left: int, right: int) -> Model:
    return Model(
        f"m{index}",
        f"select a.id, (a.amount * 31 + b.amount + {index}) % 100003 as amount, b.label\n"
        f"from {ref(f'm{left}')} as a\njoin {ref(f'm{right}')} as b on b.id = a.id",
    )


def small_models(supplies: Supplies, count: int) -> Project:
    """A random graph of 100-row tables, each joining two earlier ones."""
    chance, roots = random.Random(1), 3
    joins = [join(index, *chance.sample(range(index), 2)) for index in range(roots, supplies.size(count))]
    return Project([*map(root, range(roots)), *joins])


def tested_models(supplies: Supplies, count: int) -> Project:
    """The same, each with two tests of its key."""
    models = small_models(supplies, count).models
    return Project([replace(model, tests={"id": ["not_null", "unique"]}) for model in models])


def with_a_rule(supplies: Supplies, count: int) -> Project:
    """The same, with a Makefile that has a rule of its own."""
    return replace(small_models(supplies, count), make_rules="copy.parquet: build/m0.parquet ; cp $< $@\n")


def pipeline(supplies: Supplies, count: int) -> Project:
    """A CSV of orders joined to two dimensions, then five aggregates: 9 tables and 20 tests, six of them `unique`."""
    orders, customers, products = supplies.size(count), supplies.size(count // 100), 2_000
    data = supplies.data(f"""
        copy (select i + 1 as order_id, 1 + {pick("customer", customers)} as customer_id,
                     1 + {pick("product", products)} as product_id,
                     date '2023-01-01' + (i * 1095 // {orders})::integer as ordered_on,
                     1 + {pick("quantity", 9)} as quantity,
                     ((100 + {pick("price", 19_900)}) / 100)::decimal(9, 2) as price,
                     {one_of("status", STATUSES)} as status
              from range({orders}) as t(i)) to 'orders.csv';
        copy (select i + 1 as customer_id, 'Customer ' || i as name, {one_of("region", REGIONS)} as region,
                     {one_of("channel", CHANNELS)} as channel
              from range({customers}) as t(i)) to 'customers.csv';
        copy (select i + 1 as product_id, 'Product ' || i as title, 'category_' || {pick("category", 40)} as category
              from range({products}) as t(i)) to 'products.csv';
    """)
    key, present = ["not_null", "unique"], ["not_null"]

    def totals(by: str) -> str:
        return f"select {by}, count(*) as orders, sum(revenue) as revenue from {ref('sales')} group by all"

    models = [
        Model(
            "orders",
            "select * replace (price::decimal(9, 2) as price) from read_csv('data/orders.csv')",
            tests={"order_id": key, "customer_id": present, "status": [{"accepted_values": STATUSES}]},
        ),
        Model("customers", "select * from read_csv('data/customers.csv')", tests={"customer_id": key}),
        Model("products", "select * from read_csv('data/products.csv')", tests={"product_id": key}),
        Model(
            "sales",
            "select o.*, (o.quantity * o.price)::decimal(12, 2) as revenue, c.region, c.channel, p.category\n"
            f"from {ref('orders')} as o\njoin {ref('customers')} as c using (customer_id)\n"
            f"join {ref('products')} as p using (product_id)",
            tests={"order_id": key, "revenue": present, "region": [{"accepted_values": REGIONS}]},
        ),
        Model("by_day", totals("ordered_on"), tests={"ordered_on": key}),
        Model("by_customer", totals("customer_id"), tests={"customer_id": key}),
        Model("by_product", totals("product_id, category"), tests={"product_id": present}),
        Model("by_region", totals("region, channel, status"), tests={"region": present, "channel": present}),
        Model("by_month", totals("date_trunc('month', ordered_on)::date as month, category"), tests={"month": present}),
    ]
    return Project(models, data=data)


def seed(supplies: Supplies, count: int) -> Project:
    data = supplies.data(f"""
        copy (select i + 1 as id, 'Person ' || {pick("name", 10**6)} as name, {one_of("region", REGIONS)} as region,
                     date '2020-01-01' + {pick("joined", 2000)}::integer as joined_on,
                     ({pick("balance", 10**6)} / 100)::decimal(9, 2) as balance, {pick("active", 4)} > 0 as active
              from range({supplies.size(count)}) as t(i)) to 'people.csv'
    """)
    columns = ["id", "name", "region", "joined_on", "concat(round(balance * 100), '') as cents", "active"]
    return Project(seeds=[Seed("people", data / "people.csv", columns)])


def microbatch(supplies: Supplies, count: int) -> Project:
    """A year of events, indexed by day, summed by day and shop."""
    engine, events = supplies.engine, supplies.size(count)
    day = engine.date_after(YEAR[0], "i % 365")
    rows = f"select i as id, {day} as day, i % 47 as shop, i % 997 as amount from {numbers(events)} order by day, id"
    totals = f"select day, shop, count(*) as events, sum(amount) as amount from {engine.source('events')}"
    config = {
        "materialized": "incremental",
        "strategy": "microbatch",
        "event_time": "day",
        "begin": YEAR[0],
        "batch_size": "day",
    }
    window = "where day >= '{{ batch_start }}' and day < '{{ batch_end }}'"
    return Project(
        [Model("daily", f"{totals}\n{window}\ngroup by day, shop", config)],
        raw=engine.create_source("events", rows, index="day"),
        expected=lambda _: f"{totals} group by day, shop",
    )


def delete_insert(supplies: Supplies, count: int, key: str = "i") -> Project:
    """Each run revises a different tenth of the rows, spread evenly through the table."""
    engine = supplies.engine
    rows = f"select {key} as id, i % 10 as tenth, i % 997 as amount from {numbers(supplies.size(count))} order by i"

    def accounts(revised: str) -> str:
        return f"select id, tenth, amount + {revised} as amount from {engine.source('accounts')}"

    sql = accounts("0 {% if is_incremental() %} + 1 {% endif %}")
    sql += "\n{% if is_incremental() %} where tenth = {{ var('round', 0) }} % 10 {% endif %}"
    return Project(
        [Model("balances", sql, {"materialized": "incremental", "strategy": "delete+insert", "unique_key": "id"})],
        raw=engine.create_source("accounts", rows),
        expected=lambda rounds: accounts(f"case when tenth < {rounds} then 1 else 0 end"),
    )


def one_table(supplies: Supplies, count: int) -> Project:
    """A table to query."""
    columns = f"i::integer as id, {pick('amount', 10**6)}::double / 4 as amount, {one_of('region', REGIONS)} as region"
    return Project([Model("facts", f"select {columns} from range({supplies.size(count)}) as t(i)")])
