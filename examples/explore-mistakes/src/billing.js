// Billing charges the customer's card for each order.
import { consume, createKafka } from './kafka.js';

const onEachOrder = (brokers, handle) =>
  consume(createKafka('billing', brokers), 'billing', { topic: 'orders', fromBeginning: true }, handle);

/** After a rebalance, an order whose offset was not committed yet is delivered and charged again. */
export const mistaken = (brokers, payments) =>
  onEachOrder(brokers, (orderId) => payments.charge({ orderId }));

export const mended = (brokers, payments) =>
  onEachOrder(brokers, (orderId) => payments.charge({ orderId, idempotencyKey: orderId }));
