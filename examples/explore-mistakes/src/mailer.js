// The mailer welcomes each new user. The site opens for sign-ups once the mailer has started.
import { setTimeout as sleep } from 'node:timers/promises';
import { consume, createKafka } from './kafka.js';

/** A new group starts at the end of the log, and no sleep is long enough to be sure that it has got there. */
export async function mistaken(brokers, welcome) {
  const stop = await consume(createKafka('mailer', brokers), 'mailer', { topic: 'signups' }, welcome);
  await sleep(1000);
  return stop;
}

export const mended = (brokers, welcome) =>
  consume(createKafka('mailer', brokers), 'mailer', { topic: 'signups', fromBeginning: true }, welcome);
