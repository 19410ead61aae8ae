// A replay runs one case of a search. It is quick, so it keeps a mended bug from coming back.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { explore } from 'ottla';
import { APPS } from './apps.js';

void describe('replays', { concurrency: true }, () => {
  for (const [name, app] of Object.entries(APPS)) {
    const replay = (version) =>
      explore({ ...app.options, replay: app.replay }, (broker, run) => app.test(version, broker, run));

    void test(`${name} fails under ${app.replay}, until it is mended`, async () => {
      await assert.rejects(replay('mistaken'), app.error);
      assert.deepEqual((await replay('mended')).stalls, []);
    });
  }
});
