// For Node. An HTTP server that sorts its whole catalogue for each request, though it returns only
// ten products. It sends requests to itself, and exits after a minute.
'use strict';
const http = require('node:http');

const products = Array.from({ length: 20000 }, (_, id) => ({ id, price: (id * 7919) % 10007 }));

/**
 * @param {{price: number}} a
 * @param {{price: number}} b
 */
function byPrice(a, b) {
  return a.price - b.price;
}

function findCheapest() {
  return products.slice().sort(byPrice).slice(0, 10);
}

const server = http.createServer(function handleRequest(request, response) {
  response.end(JSON.stringify(findCheapest()));
});

function sendRequest() {
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  http.get({ host: '127.0.0.1', port }, (response) => {
    response.resume().on('end', () => setTimeout(sendRequest, 10));
  });
}

server.listen(0, '127.0.0.1', sendRequest);
setTimeout(() => process.exit(), 60000);
