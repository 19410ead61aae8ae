import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { call } from '../../api/client.ts';
import type { Acl } from '../../api/types.ts';
import { FormDialog, textOf } from '../../ui/dialog.tsx';
import { Checkbox, Field } from '../../ui/form.tsx';
import { plural } from '../../ui/format.ts';
import { inWords } from './acl-words.ts';

const CONFIGS = ['DESCRIBE_CONFIGS', 'ALTER_CONFIGS'] as const;

/** The operations that Kafka ever checks on each type of resource. */
const OPERATIONS: Record<Acl['resourceType'], Acl['operation'][]> = {
  TOPIC: ['READ', 'WRITE', 'DESCRIBE', 'CREATE', 'DELETE', 'ALTER', ...CONFIGS],
  GROUP: ['READ', 'DESCRIBE', 'DELETE', ...CONFIGS],
  CLUSTER: ['DESCRIBE', 'CREATE', 'ALTER', 'CLUSTER_ACTION', 'IDEMPOTENT_WRITE', ...CONFIGS],
  TRANSACTIONAL_ID: ['WRITE', 'DESCRIBE', 'TWO_PHASE_COMMIT'],
  DELEGATION_TOKEN: ['DESCRIBE'],
  USER: ['CREATE_TOKENS', 'DESCRIBE_TOKENS'],
};

export function AclDialog({ onClose }: { onClose: () => void }): JSX.Element {
  const [resourceType, setResourceType] = useState<Acl['resourceType']>('TOPIC');
  const [ticked, setTicked] = useState<Acl['operation'][]>([]);
  const offered = [...OPERATIONS[resourceType], 'ALL' as const];
  const operations = offered.filter((each) => ticked.includes(each));
  const isCluster = resourceType === 'CLUSTER';
  async function add(form: FormData): Promise<string> {
    const text = (name: string): string => textOf(form, name).trim();
    const [principal, name, isPrefix] = [text('principal'), text('name'), text('pattern') === 'PREFIXED'];
    if (operations.length === 0) throw new Error('No operation is ticked; tick at least one.');
    // Kafka would store such an ACL, and it would never match what its author meant.
    if (name.endsWith('*') && (isPrefix || name !== '*'))
      throw new Error(
        'A * is a wildcard only as a whole name; for a prefix, leave it out and match by prefix.',
      );
    const acl = {
      principal: principal.includes(':') ? principal : `User:${principal}`,
      permission: text('permission') as Acl['permission'],
      resourceType,
      resourceName: isCluster ? 'kafka-cluster' : name,
      patternType: isPrefix ? 'PREFIXED' : 'LITERAL',
      host: text('host') || '*',
    } as const;
    await call('POST /api/acls', { body: { acls: operations.map((operation) => ({ ...acl, operation })) } });
    return `Added ${plural(operations.length, 'ACL')} for ${acl.principal}.`;
  }
  return (
    <FormDialog title="Add ACLs" submitLabel="Add ACLs" onSubmit={add} onClose={onClose}>
      <Field label="Principal" hint="User:* stands for everyone.">
        <input name="principal" required autocomplete="off" spellcheck={false} placeholder="User:alice" />
      </Field>
      <div class="fields">
        <Field label="Permission">
          <select name="permission">
            <option value="ALLOW">Allow</option>
            <option value="DENY">Deny</option>
          </select>
        </Field>
        <Field label="Resource type">
          <select
            value={resourceType}
            onChange={(event) => setResourceType(event.currentTarget.value as Acl['resourceType'])}
          >
            {Object.keys(OPERATIONS).map((type) => (
              <option key={type} value={type}>
                {inWords(type)}
              </option>
            ))}
          </select>
        </Field>
      </div>
      {!isCluster && (
        <div class="fields">
          <Field label="Resource name">
            <input
              name="name"
              required
              autocomplete="off"
              spellcheck={false}
              placeholder="A name, or * for all"
            />
          </Field>
          <Field label="Match">
            <select name="pattern">
              <option value="LITERAL">The whole name</option>
              <option value="PREFIXED">By prefix</option>
            </select>
          </Field>
        </div>
      )}
      <fieldset class="access-operations">
        <legend>Operations</legend>
        {offered.map((operation) => (
          <Checkbox
            key={operation}
            label={inWords(operation)}
            checked={ticked.includes(operation)}
            onChange={(on) =>
              setTicked(on ? [...ticked, operation] : ticked.filter((each) => each !== operation))
            }
          />
        ))}
      </fieldset>
      <Field label="Client's IP address">
        <input name="host" autocomplete="off" spellcheck={false} placeholder="Any" />
      </Field>
    </FormDialog>
  );
}
