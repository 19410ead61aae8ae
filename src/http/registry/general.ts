/** The routes for the registry as a whole, for its contexts, and for associations. */
import { VERSION } from '../../host/version.ts';
import { decideContextDeletion } from '../../registry/deletes.ts';
import { RegistryError } from '../../registry/errors.ts';
import type { Fields } from '../../registry/fields.ts';
import { contextNamed, DEFAULT_CONTEXT } from '../../registry/subject-names.ts';
import type { Call, Routes } from './call.ts';

/** The release of Confluent Schema Registry whose API this is. Some tools choose their requests by it. */
const CONFLUENT_VERSION = '8.3.1';

/**
 * An association ties a subject to a topic. Confluent's serializers ask for one before they fall back to the subject
 * `TOPIC-value`. Ottla serves those that are in `_schemas`, and makes none.
 */
async function listAssociations(call: Call, wanted: Fields): Promise<Fields[]> {
  const matches = (association: Fields): boolean =>
    Object.entries(wanted).every(([name, value]) => value === undefined || association[name] === value) &&
    ['resourceType', 'associationType', 'lifecycle'].every(
      (name) => !call.query.has(name) || call.query.getAll(name).includes(association[name] as string),
    );
  const associations = [...(await call.read()).associations.values()].filter(matches);
  return call.page(associations).map(({ tenant: _tenant, ...association }) => association);
}

export const GENERAL_ROUTES: Routes = {
  'GET /': () => ({}),
  'POST /': () => ({}),

  async 'GET /v1/metadata/id'(call) {
    const clusters = {
      'kafka-cluster': await call.clusterId(),
      'schema-registry-cluster': 'schema-registry',
    };
    return { scope: { path: [], clusters } };
  },

  'GET /v1/metadata/version': () => ({ version: CONFLUENT_VERSION, commitId: `ottla-${VERSION}` }),

  async 'GET /contexts'(call) {
    const prefix = call.query.get('contextPrefix') ?? '';
    return call.page([...(await call.read()).contexts].filter((each) => each.startsWith(prefix)).sort());
  },

  'DELETE /contexts/:context'(call) {
    const context = contextNamed(call.params.context!);
    if (context === DEFAULT_CONTEXT)
      throw new RegistryError('OPERATION_NOT_PERMITTED', 'The default context cannot be deleted.');
    return call.write((state) => decideContextDeletion(state, context));
  },

  'GET /associations/subjects/:subject': (call) => listAssociations(call, { subject: call.scope }),

  'GET /associations/resources/:resourceId': (call) => listAssociations(call, call.params),

  'GET /associations/resources/:namespace/:resourceName'(call) {
    const { namespace, resourceName } = call.params;
    return listAssociations(call, {
      resourceNamespace: namespace === '-' ? undefined : namespace,
      resourceName,
    });
  },
};
