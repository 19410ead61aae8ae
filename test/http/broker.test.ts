import { expect, test } from 'vitest';
import { brokerWithApi } from '../support/http.ts';

test('the API describes the broker, also after a restart', async () => {
  const { broker, api } = await brokerWithApi();
  await broker.restart();
  expect(await api.get('/api/broker')).toMatchObject({
    brokers: broker.brokers,
    form: 'lone',
    profile: 'dev',
  });
  expect((await api.get('/api/openapi.json')).paths).toHaveProperty('/api/broker');
  await expect(api.get('/api/brokers')).rejects.toThrow('did you mean /api/broker?');
});
