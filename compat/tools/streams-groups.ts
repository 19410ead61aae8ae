import { Application } from '../scenarios/group/streams/threads.ts';
import { ANY_ORDER, EXIT_CODE_ONLY, type Shell } from './shell.ts';

export async function streamsGroups(sh: Shell): Promise<void> {
  const app = await Application.create(sh.t, 2, 1, undefined, 'lines');
  const [a, b] = [app.thread('a'), app.thread('b')];
  await a.join();
  await b.join();
  await app.settle(a, b);
  await a.commit([0]);
  await b.commit([1]);
  const group = `--group ${app.id}`;
  await sh.run('streams-groups --list --state', /^app Stable$/m);
  await sh.run(`streams-groups --describe ${group} --verbose`, /app lines 0 3/, ANY_ORDER);
  await sh.run(`streams-groups --describe ${group} --state --verbose`, /Stable 3 3 2/);
  await sh.run(
    `streams-groups --describe ${group} --members --verbose`,
    /ACTIVE: x:\[0\]; STANDBY: x:\[1\]/,
    ANY_ORDER,
  );
  await sh.run(`streams-groups --delete-offsets ${group} --input-topic lines`, /subscribed/i, ANY_ORDER);
  await sh.run(`streams-groups --delete ${group}`, /not EMPTY|NotEmpty/, EXIT_CODE_ONLY);
  await a.leave();
  await b.leave();
  await sh.run(
    `streams-groups --reset-offsets ${group} --input-topic lines --to-earliest --execute`,
    /app lines 0 0/,
    ANY_ORDER,
  );
  await sh.run(`streams-groups --delete ${group}`, /was successful/);
  await sh.run('streams-groups --list', /^$/);
}
