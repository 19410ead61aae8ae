import { Pencil, Undo2 } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { call } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import type { Setting, TopicDetails } from '../../api/types.ts';
import { IconButton } from '../../ui/button.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import { Field } from '../../ui/form.tsx';
import { Notice } from '../../ui/states.tsx';
import { SettingsTable } from '../settings/table.tsx';
import { inHumanUnits, toSettingValue, unitOf } from '../settings/values.ts';

const KEEPING_LIMITS = new Set([
  'retention.ms',
  'retention.bytes',
  'delete.retention.ms',
  'min.compaction.lag.ms',
]);

/** Tells whether the new value can make the broker delete records that it would have kept. */
function keepsLess({ name, value: before }: Setting, after: string | null | undefined): boolean {
  const limit = (value: string | null | undefined): number => (Number(value) < 0 ? Infinity : Number(value));
  if (name === 'cleanup.policy') return after !== before;
  return KEEPING_LIMITS.has(name) && !(limit(after) >= limit(before));
}

const UNIT_HINTS: Record<string, string> = {
  ms: 'Milliseconds, or a duration such as 12 h or 7 d.',
  bytes: 'Bytes, or a size such as 64 MiB.',
};

function withUnits(name: string, value: string): string {
  const human = inHumanUnits(name, value);
  return human === undefined ? value || 'empty' : `${value} (${human})`;
}

interface Change {
  readonly setting: Setting;
  readonly isReset: boolean;
}

function SettingDialog(props: Change & { topic: string; onClose: () => void }): JSX.Element {
  const { topic, setting, isReset, onClose } = props;
  const { name, type, synonyms } = setting;
  const [text, setText] = useState(setting.value ?? '');
  const value = toSettingValue(name, text);
  const inherited = synonyms.find(({ source }) => source !== 'TOPIC');
  const isDestructive = keepsLess(setting, isReset ? inherited?.value : value);
  const verb = isReset ? 'Reset' : 'Change';
  async function alter(): Promise<string> {
    await call('PATCH /api/topics/{topic}/settings', {
      topic,
      body: { config: { [name]: isReset ? null : value } },
    });
    return isReset ? `Reset ${name}.` : `Set ${name} to ${withUnits(name, value)}.`;
  }
  const hint = inHumanUnits(name, value) ? `That is ${withUnits(name, value)}.` : '';
  return (
    <FormDialog
      title={`${verb} ${name} of ${topic}`}
      submitLabel={`${verb} setting`}
      destructive={isDestructive}
      onSubmit={alter}
      onClose={onClose}
    >
      {isReset ? (
        <p>
          The topic then follows{' '}
          {inherited ? (
            <>
              the broker's <code>{inherited.name}</code>, which is{' '}
              {withUnits(inherited.name, inherited.value ?? '')}.
            </>
          ) : (
            "the broker's default."
          )}
        </p>
      ) : (
        <Field label="Value" hint={`${UNIT_HINTS[unitOf(name) ?? ''] ?? ''} ${hint}`.trim()}>
          {type === 'BOOLEAN' ? (
            <select value={text} onChange={(event) => setText(event.currentTarget.value)}>
              <option>true</option>
              <option>false</option>
            </select>
          ) : (
            <input
              autocomplete="off"
              spellcheck={false}
              value={text}
              onInput={(event) => setText(event.currentTarget.value)}
            />
          )}
        </Field>
      )}
      {isDestructive && (
        <Notice tone="warn">The broker deletes for good the records that the new value does not keep.</Notice>
      )}
    </FormDialog>
  );
}

export function TopicSettingsView({ topic: { topic } }: { topic: TopicDetails }): JSX.Element {
  const query = useApi('GET /api/topics/{topic}/settings', { topic });
  const [change, setChange] = useState<Change>();
  const actions = (setting: Setting): JSX.Element => (
    <>
      {setting.source === 'TOPIC' && (
        <IconButton
          icon={Undo2}
          label={`Reset ${setting.name}`}
          onClick={() => setChange({ setting, isReset: true })}
        />
      )}
      {!setting.isReadOnly && (
        <IconButton
          icon={Pencil}
          label={`Change ${setting.name}`}
          onClick={() => setChange({ setting, isReset: false })}
        />
      )}
    </>
  );
  return (
    <>
      <SettingsTable query={query} title="Settings" actions={actions} />
      {change && <SettingDialog topic={topic} {...change} onClose={() => setChange(undefined)} />}
    </>
  );
}
