/** Asks for the prices of all orders at once, and prints the replies in the orders' order. Arguments: broker, orders. */
import 'reflect-metadata';
import { ClientKafka } from '@nestjs/microservices';
import { firstValueFrom } from 'rxjs';

const [broker, orders] = process.argv.slice(2);
const client = new ClientKafka({
  client: { brokers: [broker] },
  consumer: { groupId: 'checkout' },
  // Otherwise a reply that comes before the first fetch is skipped.
  subscribe: { fromBeginning: true },
});
client.subscribeToResponseOf('orders.price');
await client.connect();

const ask = (order) =>
  firstValueFrom(client.send('orders.price', order)).catch(({ message }) => ({ refused: message }));
console.log(`replies ${JSON.stringify(await Promise.all(JSON.parse(orders).map(ask)))}`);
await client.close();
