/** The routes below `/config` and `/mode`. Without a subject in the path, each acts on the context. */
import { decideMode } from '../../registry/deletes.ts';
import { RegistryError } from '../../registry/errors.ts';
import { readString } from '../../registry/fields.ts';
import {
  decideConfig,
  decideConfigDeletion,
  decideModeDeletion,
  describeScope,
  effectiveConfig,
  effectiveMode,
  ownConfig,
  ownMode,
  readLevel,
  readMode,
} from '../../registry/settings.ts';
import type { Call, Routes } from './call.ts';

const IGNORED_MEMBERS = ['compatibilityLevel', 'defaultRuleSet', 'overrideRuleSet'];
const INHERITED_FIX = 'add defaultToGlobal=true to get the one that applies';

async function getConfig(call: Call): Promise<object> {
  const { scope } = call;
  const config = (call.flag('defaultToGlobal') ? effectiveConfig : ownConfig)(await call.read(), scope);
  if (config) return config;
  throw new RegistryError(
    'NO_SUBJECT_CONFIG',
    `${describeScope(scope)} has no config of its own; ${INHERITED_FIX}.`,
  );
}

/** The level is put as `compatibility`, and got as `compatibilityLevel`. Rules are dropped, as they are from a schema. */
async function putConfig(call: Call): Promise<object> {
  const body = await call.body();
  const level = readString('compatibility', body.compatibility);
  const changes = Object.fromEntries(
    Object.entries(body).filter(([name]) => !IGNORED_MEMBERS.includes(name)),
  );
  if ('compatibility' in body) changes.compatibilityLevel = level === undefined ? null : readLevel(level);
  const { compatibilityLevel, ...config } = await call.write((state) =>
    decideConfig(state, call.scope, changes),
  );
  return { ...config, compatibility: compatibilityLevel };
}

const deleteConfig = (call: Call): Promise<object> =>
  call.write((state) => decideConfigDeletion(state, call.scope));

async function getMode(call: Call): Promise<object> {
  const { scope } = call;
  const mode = (call.flag('defaultToGlobal') ? effectiveMode : ownMode)(await call.read(), scope);
  if (mode) return { mode };
  throw new RegistryError(
    'NO_SUBJECT_MODE',
    `${describeScope(scope)} has no mode of its own; ${INHERITED_FIX}.`,
  );
}

/** A null mode deletes the scope's own. */
async function putMode(call: Call): Promise<object> {
  const body = await call.body();
  const given = body.mode === null ? null : (readString('mode', body.mode) ?? '');
  const mode = given === null ? null : readMode(given);
  await call.write((state) => decideMode(state, call.scope, mode, call.flag('force')));
  return { mode: given };
}

const deleteMode = async (call: Call): Promise<object> => ({
  mode: await call.write((state) => decideModeDeletion(state, call.scope, call.flag('recursive'))),
});

export const SETTING_ROUTES: Routes = {
  'GET /config/:subject?': getConfig,
  'PUT /config/:subject?': putConfig,
  'DELETE /config/:subject?': deleteConfig,
  'GET /mode/:subject?': getMode,
  'PUT /mode/:subject?': putMode,
  'DELETE /mode/:subject?': deleteMode,
};
