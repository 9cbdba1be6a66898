-- The workload of `make demo`: fills a table, indexes it and asks it questions.

CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, item TEXT, cents INTEGER);

WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 800000)
INSERT INTO orders
SELECT n, n * 48271 % 50021, printf('item-%04d', n * 69621 % 4999), 100 + n * 16807 % 9901
FROM numbers;

CREATE INDEX orders_by_customer ON orders(customer);

SELECT 'best seller', item, sum(cents) AS revenue
FROM orders GROUP BY item ORDER BY revenue DESC LIMIT 1;

SELECT 'orders dearer than their customer''s last', count(*)
FROM (SELECT cents - lag(cents) OVER (PARTITION BY customer ORDER BY id) AS rise FROM orders)
WHERE rise > 0;
