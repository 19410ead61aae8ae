import { startBroker } from 'ottla';

// This runs once, in vitest's main process. The workers get the URL of the broker's HTTP API.
export default async function setup(project) {
  const broker = await startBroker({ http: true });
  project.provide('brokerUrl', broker.url);
  return () => broker.close();
}
