// The whole search, for both versions of each app. It prints the reports.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { explore } from 'ottla';
import { APPS } from './apps.js';

// The searches run side by side, because a run mostly waits.
void describe('searches', { concurrency: true }, () => {
  for (const [name, app] of Object.entries(APPS)) {
    const search = (version) => explore(app.options, (broker, run) => app.test(version, broker, run));

    void test(`the mistake in ${name} is found`, async (t) => {
      await assert.rejects(search('mistaken'), ({ message, failures }) => {
        t.diagnostic(message);
        assert.match(String(failures.find(({ replay }) => replay === app.replay)?.cause), app.error);
        assert.ok(!failures.some(({ replay }) => replay === 'none'), 'The test passes without faults.');
        return true;
      });
    });

    void test(`the mended ${name} fails under no fault`, async (t) => {
      t.diagnostic((await search('mended')).report);
    });
  }
});
