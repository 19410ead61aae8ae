import assert from 'node:assert/strict';
import { join } from 'node:path';
import { installWorkspaces } from '../../harness/workspaces.ts';
import { bootstrap, createTopics } from '../support/clients.ts';
import type { Application } from '../support/stage.ts';

const ORDERS = Array.from({ length: 100 }, (_, id) => ({ id, quantity: id % 10, unitCents: 100 + id }));

export const nestjs: Application = {
  promise: 'a NestJS microservice answers each request with its own reply or error',

  install: installWorkspaces,

  async run(stage) {
    const broker = await stage.broker();
    // NestJS exits on the error that Kafka returns while it auto-creates a topic. The dev profile returns no such
    // error.
    if (stage.kind !== 'dev') {
      await createTopics(broker, [{ topic: 'orders.price' }, { topic: 'orders.price.reply' }]);
    }
    const script = (name: string): string => join(import.meta.dirname, name);
    await stage.start(process.execPath, [script('service.js'), bootstrap(broker)]).printed('listening');
    const caller = stage.start(process.execPath, [
      script('caller.js'),
      bootstrap(broker),
      JSON.stringify(ORDERS),
    ]);

    assert.deepEqual(
      JSON.parse(await caller.printed('replies ')),
      ORDERS.map(({ id, quantity, unitCents }) =>
        quantity === 0 ? { refused: `order ${id} is empty` } : { id, totalCents: quantity * unitCents },
      ),
    );
  },
};
