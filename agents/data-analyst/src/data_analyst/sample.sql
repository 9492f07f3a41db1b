-- A made-up seller of office equipment. The model sees the CREATE statements, with the comments inside them.
CREATE TABLE customers (
  id INTEGER PRIMARY KEY,
  name TEXT,
  region TEXT -- 'Americas', 'Asia' or 'Europe'
);
CREATE TABLE products (
  id INTEGER PRIMARY KEY,
  name TEXT,
  category TEXT, -- 'furniture', 'electronics' or 'accessories'
  price REAL
);
CREATE TABLE orders (
  id INTEGER PRIMARY KEY,
  customer_id INTEGER REFERENCES customers,
  product_id INTEGER REFERENCES products,
  order_date TEXT, -- YYYY-MM-DD
  quantity INTEGER,
  revenue REAL, -- dollars; 0 if cancelled
  status TEXT -- 'shipped', 'pending' or 'cancelled'
);

INSERT INTO customers VALUES
  (1, 'Alder Books', 'Americas'),
  (2, 'Brightwell Dental', 'Europe'),
  (3, 'Cobalt Studio', 'Europe'),
  (4, 'Dune Logistics', 'Asia'),
  (5, 'Elm Street School', 'Americas'),
  (6, 'Fjord Analytics', 'Europe'),
  (7, 'Ginkgo Labs', 'Asia'),
  (8, 'Harbor Legal', 'Americas'),
  (9, 'Indigo Travel', 'Asia'),
  (10, 'Juniper Foods', 'Europe');

INSERT INTO products VALUES
  (1, 'Standing desk', 'furniture', 540),
  (2, 'Office chair', 'furniture', 320),
  (3, 'Bookcase', 'furniture', 150),
  (4, 'Monitor', 'electronics', 260),
  (5, 'Headset', 'electronics', 85),
  (6, 'Webcam', 'electronics', 60),
  (7, 'Desk lamp', 'accessories', 45),
  (8, 'Whiteboard', 'accessories', 110);

INSERT INTO orders VALUES
  (1, 7, 3, '2026-01-02', 5, 750, 'shipped'),
  (2, 2, 3, '2026-01-05', 9, 1350, 'shipped'),
  (3, 3, 5, '2026-01-11', 9, 765, 'shipped'),
  (4, 4, 2, '2026-01-13', 10, 0, 'cancelled'),
  (5, 9, 6, '2026-01-21', 2, 120, 'shipped'),
  (6, 1, 2, '2026-02-03', 10, 3200, 'shipped'),
  (7, 9, 4, '2026-02-04', 8, 2080, 'shipped'),
  (8, 8, 7, '2026-02-12', 6, 270, 'shipped'),
  (9, 5, 8, '2026-02-18', 6, 660, 'shipped'),
  (10, 4, 4, '2026-02-19', 3, 780, 'shipped'),
  (11, 5, 2, '2026-02-27', 10, 3200, 'shipped'),
  (12, 8, 8, '2026-03-02', 6, 660, 'shipped'),
  (13, 2, 5, '2026-03-02', 10, 850, 'shipped'),
  (14, 7, 2, '2026-03-03', 9, 2880, 'shipped'),
  (15, 3, 3, '2026-03-03', 6, 900, 'shipped'),
  (16, 1, 8, '2026-03-07', 7, 770, 'shipped'),
  (17, 6, 2, '2026-03-14', 9, 0, 'cancelled'),
  (18, 6, 6, '2026-03-14', 12, 720, 'shipped'),
  (19, 8, 8, '2026-03-17', 10, 1100, 'shipped'),
  (20, 5, 2, '2026-04-02', 2, 640, 'shipped'),
  (21, 2, 8, '2026-04-03', 12, 1320, 'shipped'),
  (22, 5, 1, '2026-04-08', 12, 6480, 'shipped'),
  (23, 7, 8, '2026-04-14', 5, 550, 'shipped'),
  (24, 8, 6, '2026-04-18', 1, 60, 'shipped'),
  (25, 2, 6, '2026-04-27', 3, 180, 'shipped'),
  (26, 4, 8, '2026-05-02', 1, 110, 'shipped'),
  (27, 4, 5, '2026-05-04', 3, 255, 'shipped'),
  (28, 8, 7, '2026-05-08', 7, 315, 'shipped'),
  (29, 8, 2, '2026-05-19', 3, 0, 'cancelled'),
  (30, 5, 7, '2026-05-19', 9, 405, 'shipped'),
  (31, 9, 3, '2026-05-21', 7, 1050, 'shipped'),
  (32, 7, 5, '2026-05-21', 12, 1020, 'shipped'),
  (33, 7, 6, '2026-06-02', 11, 660, 'shipped'),
  (34, 2, 4, '2026-06-02', 3, 780, 'shipped'),
  (35, 4, 3, '2026-06-08', 3, 450, 'shipped'),
  (36, 8, 4, '2026-06-13', 1, 260, 'shipped'),
  (37, 5, 3, '2026-06-18', 5, 750, 'pending'),
  (38, 7, 1, '2026-06-19', 3, 1620, 'pending'),
  (39, 6, 6, '2026-06-19', 10, 600, 'pending'),
  (40, 9, 3, '2026-06-28', 12, 1800, 'pending');
