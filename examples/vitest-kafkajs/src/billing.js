import { Partitioners } from 'kafkajs';
import { kafka } from './kafka.js';

const consumer = kafka.consumer({ groupId: 'billing' });
const producer = kafka.producer({
  createPartitioner: Partitioners.DefaultPartitioner,
  retry: { retries: 2, initialRetryTime: 50 },
});

/** Undefined for an order that is free. */
function invoiceFor(order) {
  const totalCents = order.items.reduce((sum, item) => sum + item.quantity * item.unitCents, 0);
  return totalCents > 0 ? { totalCents } : undefined;
}

async function bill({ message: { key, value } }) {
  try {
    const invoice = invoiceFor(JSON.parse(value));
    if (!invoice) return;
    await producer.send({ topic: 'invoices', messages: [{ key, value: JSON.stringify(invoice) }] });
  } catch (error) {
    // Set aside, so that one order cannot hold up those behind it.
    await producer.send({ topic: 'orders.dead', messages: [{ key, value, headers: { error: error.name } }] });
  }
}

export async function start() {
  await Promise.all([producer.connect(), consumer.connect()]);
  await consumer.subscribe({ topic: 'orders' });
  await consumer.run({ eachMessage: bill });
}

export async function stop() {
  await consumer.disconnect();
  await producer.disconnect();
}
