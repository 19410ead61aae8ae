/** The routes of the test kit's faults. */
import { UserError } from '../../host/errors.ts';
import { apiNames, APIS_BY_SELECTOR, errorNames } from '../../testing/fault-rule.ts';
import { type InjectedFault, MAX_ENDED_FAULTS } from '../../testing/faults.ts';
import { wakeups } from './event-stream.ts';
import { nameFrom } from './kit-schemas.ts';
import type { ApiContext, Router } from './router.ts';
import { Done, integerParameter, z } from './schemas.ts';

const MAX_ACTIVE_FAULTS = 500;
const SELECTORS = Object.keys(APIS_BY_SELECTOR) as (keyof typeof APIS_BY_SELECTOR)[];
/** A longer string does not fit in a Kafka request. */
const Name = z.string().max(32_767);

const FaultOptions = z
  .strictObject({
    api: nameFrom(apiNames()),
    topic: Name.optional(),
    partition: z.int().min(0).optional(),
    group: Name.optional(),
    clientId: Name.optional(),
    times: z.int().min(1).optional().describe('By default the fault applies until it is removed.'),
    error: nameFrom(errorNames()).optional().describe('Is sent in place of handling the request.'),
    delayMs: z.int().min(0).optional().describe('Delays the handling.'),
    disconnect: z
      .enum(['before', 'after'])
      .optional()
      .describe('Closes the connection before or after the handling.'),
  })
  .openapi('FaultOptions', { description: 'Give exactly one of error, delayMs and disconnect.' });

const Fault = z
  .object({
    id: z.int(),
    ...FaultOptions.shape,
    hits: z.int().describe('The number of requests that the fault has been applied to.'),
    active: z.boolean().describe('Whether the fault can still apply.'),
  })
  .openapi('Fault');

export const ActiveFault = Fault.omit({ active: true }).openapi('ActiveFault');

const FaultList = z.object({ faults: z.array(Fault) }).openapi('Faults');

function describeFault({ id, options, hits, isActive }: InjectedFault): z.output<typeof Fault> {
  return { id, ...options, hits, active: isActive };
}

export function faultRoutes(router: Router, { underTest, controls: { faults } }: ApiContext): void {
  const params = { id: integerParameter() };

  function requireFault(id: number): InjectedFault {
    const fault = faults.list().find((each) => each.id === id);
    if (fault) return fault;
    throw new UserError('OTTLA_UNKNOWN_FAULT', `There is no fault ${id}; GET /api/faults lists them.`);
  }

  router.json(
    {
      name: 'listFaults',
      method: 'get',
      path: '/api/faults',
      summary: 'List the faults',
      description: `The list has the active faults, and the last ${MAX_ENDED_FAULTS} that have ended.`,
      response: FaultList,
    },
    () => ({ faults: faults.list().map(describeFault) }),
  );

  router.json(
    {
      name: 'inject',
      method: 'post',
      path: '/api/faults',
      summary: 'Make requests fail, wait or lose their connection',
      description: `Up to ${MAX_ACTIVE_FAULTS} faults may be active.`,
      body: FaultOptions,
      response: Fault,
    },
    ({ body }) => {
      underTest.checkOpen();
      if (faults.list().filter(({ isActive }) => isActive).length >= MAX_ACTIVE_FAULTS)
        throw new UserError(
          'OTTLA_REFUSED',
          `The broker has ${MAX_ACTIVE_FAULTS} active faults; remove some, or call clear().`,
        );
      return describeFault(faults.add(body));
    },
  );

  router.json(
    {
      name: 'removeAllFaults',
      method: 'delete',
      path: '/api/faults',
      summary: 'Remove all faults',
      response: Done,
    },
    () => (faults.clear(), {}),
  );

  router.json(
    {
      name: 'listFaultChoices',
      method: 'get',
      path: '/api/faults/choices',
      summary: 'List the requests and the errors that a fault can name',
      response: z.object({
        apis: z.array(
          z.object({
            name: z.string(),
            selectors: z.array(z.enum(SELECTORS)).describe('What narrows the match, besides `clientId`.'),
          }),
        ),
        errors: z.array(z.string()),
      }),
    },
    () => ({
      apis: apiNames().map((name) => ({
        name,
        selectors: SELECTORS.filter((selector) => APIS_BY_SELECTOR[selector].has(name)),
      })),
      errors: errorNames(),
    }),
  );

  router.events(
    {
      name: 'followFaults',
      path: '/api/faults/events',
      summary: 'Follow the faults and their hits',
      description: 'The first event lists all faults, and each later one those that have changed.',
      response: FaultList,
    },
    async function* ({ signal }) {
      let seen = 0;
      for await (const _ of wakeups((wake) => faults.subscribe(wake), signal)) {
        const changed = faults.list().filter(({ changedAt }) => changedAt > seen);
        seen = faults.changeCount;
        yield { event: 'faults', data: { faults: changed.map(describeFault) } };
      }
    },
  );

  router.json(
    {
      name: 'describeFault',
      method: 'get',
      path: '/api/faults/{id}',
      summary: 'Read a fault and its hits',
      params,
      response: Fault,
    },
    ({ params: { id } }) => describeFault(requireFault(id)),
  );

  router.json(
    {
      name: 'removeFault',
      method: 'delete',
      path: '/api/faults/{id}',
      summary: 'Remove a fault',
      description: 'Requests that it is delaying are handled at once.',
      params,
      response: Fault,
    },
    ({ params: { id } }) => {
      const fault = requireFault(id);
      faults.remove(fault);
      return describeFault(fault);
    },
  );
}
