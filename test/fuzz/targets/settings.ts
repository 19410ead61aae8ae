/** server.properties, from its bytes to a broker that runs on it. The sockets are simulated, so nothing is bound. */
import { parseProperties } from '../../../src/config/properties.ts';
import { resolveConfig } from '../../../src/config/resolve.ts';
import { SUPPORTED_SETTINGS, NODE_SETTINGS } from '../../../src/config/tables/supported.ts';
import { UserError } from '../../../src/host/errors.ts';
import type { Dice } from '../../../compat/harness/dice.ts';
import { diskOf } from '../directories.ts';
import { EDGES, mutateText, ODD_STRINGS } from '../mutate.ts';
import { allow } from '../oracles.ts';
import { Subject } from '../subject.ts';
import { exercise } from './exercise.ts';

const NAMES = Object.keys({ ...SUPPORTED_SETTINGS, ...NODE_SETTINGS });
const SOUND = `# A single node
process.roles=broker,controller
node.id = 1
controller.quorum.voters=1@localhost:9093
listeners=PLAINTEXT://:9092,\\
  CONTROLLER://:9093
advertised.listeners: PLAINTEXT://localhost:9092
controller.listener.names CONTROLLER
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT
log.dirs=/data/\\u0061,/data/b
max.connections.per.ip.overrides=127.0.0.1:100
`;

export async function serverProperties(dice: Dice): Promise<string> {
  const line = () => `${dice.pick(NAMES)}=${dice.pick(dice.oneIn(2) ? EDGES : ODD_STRINGS)}\n`;
  const bytes = dice.oneIn(2) ? mutateText(dice, Buffer.from(SOUND)) : Buffer.from(SOUND + line());
  try {
    const topics = [{ name: 't', partitions: 1, config: {} }];
    const config = resolveConfig({ file: parseProperties(bytes), strict: dice.oneIn(4), topics });
    await Subject.run(dice, config, diskOf(new Map()), exercise);
    return 'started';
  } catch (error) {
    allow(error, UserError);
    return 'refused';
  }
}
