import { useQuery } from '@tanstack/preact-query';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { CompatibilityLevel } from '../../api/types.ts';
import { FormDialog } from '../../ui/dialog.tsx';
import { Field } from '../../ui/form.tsx';
import { Notice } from '../../ui/states.tsx';
import { otherSettings, setLevel } from './registry.ts';

const LEVELS: Record<CompatibilityLevel, string> = {
  BACKWARD: 'A new version must read what the latest one wrote. Upgrade the consumers first.',
  BACKWARD_TRANSITIVE: 'A new version must read what every earlier one wrote. Upgrade the consumers first.',
  FORWARD: 'The latest version must read what a new one writes. Upgrade the producers first.',
  FORWARD_TRANSITIVE: 'Every earlier version must read what a new one writes. Upgrade the producers first.',
  FULL: 'A new version and the latest one must each read what the other writes.',
  FULL_TRANSITIVE: 'A new version and every earlier one must each read what the other writes.',
  NONE: 'Any valid schema is accepted.',
};

interface Props {
  /** It is empty for the default level. */
  subject: string;
  /** It is null if the subject follows the default. */
  level: CompatibilityLevel | null;
  onClose: () => void;
}

export function LevelDialog({ subject, level, onClose }: Props): JSX.Element {
  const [chosen, choose] = useState(level);
  // A subject follows the default only if it has no config at all.
  const deletesConfig = chosen === null && level !== null;
  const others = useQuery({
    queryKey: ['other settings', subject],
    queryFn: () => otherSettings(subject),
    enabled: deletesConfig,
    gcTime: 0,
  });
  const lost = (deletesConfig && others.data) || [];
  async function save(): Promise<string> {
    if (chosen !== level) await setLevel(subject, chosen);
    if (chosen === null) return `The subject ${subject} follows the default level.`;
    return subject === '' ? `The default level is ${chosen}.` : `The level of ${subject} is ${chosen}.`;
  }
  return (
    <FormDialog
      title={subject === '' ? 'Default compatibility' : `Compatibility of ${subject}`}
      submitLabel="Set level"
      destructive={lost.length > 0}
      canSubmit={!deletesConfig || others.isSuccess}
      onSubmit={save}
      onClose={onClose}
    >
      <Field label="Level" hint={chosen ? LEVELS[chosen] : 'The subject has no config of its own.'}>
        <select
          value={chosen ?? ''}
          onChange={(event) => choose((event.currentTarget.value as CompatibilityLevel) || null)}
        >
          {subject !== '' && <option value="">Follow the default</option>}
          {Object.keys(LEVELS).map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </Field>
      {deletesConfig && others.error && <Notice tone="danger">{others.error.message}</Notice>}
      {lost.length > 0 && (
        <Notice tone="warn">This also deletes the subject's other settings: {lost.join(', ')}.</Notice>
      )}
    </FormDialog>
  );
}
