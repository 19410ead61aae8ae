/** The fixtures of the console's tests. Each test has a broker of its own, from the built package. */
import AxeBuilder from '@axe-core/playwright';
import { expect, test as base } from '@playwright/test';
import kafkajs from 'kafkajs';
import path from 'node:path';
import { startBroker, startCluster } from '../../dist/index.js';

export { expect };

process.env.KAFKAJS_NO_PARTITIONER_WARNING = '1';

/** A name that would run a script, or reverse the text around it, if the console took it for anything but text. */
export const HOSTILE = '<img src=x onerror=alert(1)>/../?#%\u202e';
export const HOSTILE_SHOWN = '<img src=x onerror=alert(1)>/../?#%\\u202e';

export const test = base.extend({
  /** The options of `startBroker`, or with `size` those of `startCluster`. Set them with `test.use`. */
  brokerOptions: [{}, { option: true }],

  broker: async ({ brokerOptions }, use) => {
    const broker = await (brokerOptions.size ? startCluster : startBroker)({ http: true, ...brokerOptions });
    await use(broker);
    await broker.close();
  },

  /** Makes connected kafkajs clients, which are disconnected after the test. */
  clients: async ({ broker }, use) => {
    const opened = [];
    const open = (kind) => async (clientId, options) => {
      const kafka = new kafkajs.Kafka({
        clientId,
        brokers: broker.brokers,
        logLevel: kafkajs.logLevel.NOTHING,
      });
      const client = kafka[kind](
        kind === 'consumer' ? { maxWaitTimeInMs: 100, heartbeatInterval: 200, ...options } : options,
      );
      opened.push(client);
      await client.connect();
      return client;
    };
    await use({ producer: open('producer'), consumer: open('consumer'), admin: open('admin') });
    await Promise.allSettled(opened.map((client) => client.disconnect()));
  },

  /**
   * Chromium logs an error for each request that fails. A test that provokes such a failure pushes a pattern for it here.
   * Any other error in the browser's console fails the test, and so does a request to another server.
   */
  expectedErrors: async ({}, use) => use([]), // oxlint-disable-line no-empty-pattern

  page: async ({ page, broker, expectedErrors }, use) => {
    const errors = [];
    page.on(
      'console',
      (message) => message.type() === 'error' && errors.push(`${message.text()} ${message.location().url}`),
    );
    page.on('pageerror', (error) => errors.push(error.stack));
    page.on('dialog', (dialog) => errors.push(`A script opened a dialog: ${dialog.message()}`));
    page.on('request', (request) => {
      if (new URL(request.url()).origin !== new URL(broker.url).origin)
        errors.push(`Foreign request: ${request.url()}`);
    });
    await use(page);
    await page.close();
    expect(errors.filter((text) => !expectedErrors.some((pattern) => pattern.test(text)))).toEqual([]);
  },

  /** Opens a view by its address, as from the link that the broker prints. */
  open: async ({ page, broker }, use) =>
    use((address) => {
      const link = new URL(broker.url);
      const url = new URL(address, link);
      for (const [name, value] of link.searchParams) url.searchParams.set(name, value);
      return page.goto(url.href);
    }),

  /**
   * Checks the view on screen: axe finds nothing serious, and the page does not scroll sideways at half a laptop's width.
   * With OTTLA_SCREENSHOTS set to a directory, it checks and pictures the view in both themes and both widths.
   */
  review: async ({ page }, use) => {
    const directory = process.env.OTTLA_SCREENSHOTS;
    const looks = [
      ['dark', 720],
      ...(directory
        ? [
            ['light', 720],
            ['dark', 1440],
          ]
        : []),
      ['light', 1440],
    ];
    let reviewCount = test.info().title.length;
    await use(async (name) => {
      // Axe takes most of a test's time, so without screenshots it sees each view in one of the two looks.
      const audited = reviewCount++ % looks.length;
      for (const [index, [colorScheme, width]] of looks.entries()) {
        await page.emulateMedia({ colorScheme });
        await page.setViewportSize({ width, height: 900 });
        await expect
          .poll(() => page.evaluate(() => document.documentElement.scrollWidth))
          .toBeLessThanOrEqual(width);
        if (directory)
          await page.screenshot({
            path: path.join(directory, `${name}-${colorScheme}-${width}.png`),
            animations: 'disabled',
          });
        else if (index !== audited) continue;
        const { violations } = await new AxeBuilder({ page })
          .options({ resultTypes: ['violations'] })
          .setLegacyMode()
          .analyze();
        const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
        expect(
          serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${name}: ${id}: ${html}`)),
        ).toEqual([]);
      }
    });
  },
});
