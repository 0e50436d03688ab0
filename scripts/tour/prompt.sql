\echo 'The tables are sales, products, stores and weather. \\q leaves and removes the server.'
