/** Keeps real Kafka running until it is interrupted, for `--judge`. Arguments are `key=value` settings. */
import { once } from 'node:events';
import { launchKafka } from './launch.ts';

const settings = Object.fromEntries(
  process.argv.slice(2).map((pair) => pair.split(/=(.*)/, 2) as [string, string]),
);
const kafka = await launchKafka({ settings });
console.log(`Kafka is on ${kafka.address.host}:${kafka.address.port}. To end it: kill ${process.pid}`);
await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
await kafka.dispose();
