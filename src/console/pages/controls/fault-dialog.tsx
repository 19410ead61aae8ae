import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { useApi } from '../../api/queries.ts';
import type { FaultOptions } from '../../api/types.ts';
import { FormDialog, textOf } from '../../ui/dialog.tsx';
import { Field } from '../../ui/form.tsx';
import { Notice } from '../../ui/states.tsx';
import { readDuration } from '../../ui/units.ts';
import { addFault } from './fault-actions.ts';

const EFFECTS = {
  error: 'Fail with an error',
  delay: 'Wait before handling it',
  before: 'Lose the request',
  after: 'Lose the response',
};

const DISCONNECT_HINTS = {
  before: 'The connection closes before the broker handles the request.',
  after: 'The broker handles the request, and then closes the connection without an answer.',
};

type Effect = keyof typeof EFFECTS;

/** A disabled field is not in the form's data, so it counts as empty. */
function readFault(form: FormData, api: string, effect: Effect): FaultOptions {
  const text = (name: string): string | undefined => textOf(form, name).trim() || undefined;
  const number = (name: string): number | undefined => (text(name) ? Number(text(name)) : undefined);
  return {
    api,
    topic: text('topic'),
    partition: number('partition'),
    group: text('group'),
    clientId: text('clientId'),
    times: number('times'),
    error: text('error')?.toUpperCase(),
    delayMs: effect === 'delay' ? readDuration(textOf(form, 'delay')) : undefined,
    disconnect: effect === 'before' || effect === 'after' ? effect : undefined,
  };
}

export function FaultDialog({ onClose }: { onClose: () => void }): JSX.Element {
  const { data: choices, error } = useApi('GET /api/faults/choices', {}, { everyMs: false });
  const [api, setApi] = useState('Produce');
  const [effect, setEffect] = useState<Effect>('error');
  const selectors = choices?.apis.find(({ name }) => name === api)?.selectors ?? [];
  const selector = (name: (typeof selectors)[number]): object =>
    selectors.includes(name)
      ? { name, placeholder: 'Any' }
      : { disabled: true, placeholder: 'Not in the request' };
  return (
    <FormDialog
      title="Add a fault"
      submitLabel="Add fault"
      canSubmit={choices !== undefined}
      onSubmit={async (form) => addFault(readFault(form, api, effect))}
      onClose={onClose}
    >
      {error && <Notice tone="danger">{error.message}</Notice>}
      <div class="fields">
        <Field label="Request">
          <select value={api} onChange={(event) => setApi(event.currentTarget.value)}>
            {(choices?.apis.map(({ name }) => name).sort() ?? [api]).map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </Field>
        <Field label="Effect">
          <select value={effect} onChange={(event) => setEffect(event.currentTarget.value as Effect)}>
            {Object.entries(EFFECTS).map(([value, label]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </select>
        </Field>
      </div>
      {effect === 'error' ? (
        <Field key="error" label="Error">
          <input
            name="error"
            list="fault-errors"
            required
            autocomplete="off"
            spellcheck={false}
            placeholder="NOT_LEADER_OR_FOLLOWER"
          />
        </Field>
      ) : effect === 'delay' ? (
        <Field key="delay" label="Delay" hint="Such as 500 ms or 30 s.">
          <input name="delay" required autocomplete="off" defaultValue="2 s" />
        </Field>
      ) : (
        <p class="muted">{DISCONNECT_HINTS[effect]}</p>
      )}
      <datalist id="fault-errors">
        {choices?.errors.toSorted().map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <div class="fields">
        <Field label="Topic">
          <input autocomplete="off" spellcheck={false} {...selector('topic')} />
        </Field>
        <Field label="Partition">
          <input type="number" min={0} {...selector('partition')} />
        </Field>
      </div>
      <div class="fields">
        <Field label="Group">
          <input autocomplete="off" spellcheck={false} {...selector('group')} />
        </Field>
        <Field label="Client id">
          <input name="clientId" autocomplete="off" spellcheck={false} placeholder="Any" />
        </Field>
      </div>
      <Field label="Times">
        <input name="times" type="number" min={1} placeholder="Until it is removed" />
      </Field>
    </FormDialog>
  );
}
