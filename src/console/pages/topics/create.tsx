import type { JSX } from 'preact';
import { useLocation } from 'wouter-preact';
import { call } from '../../api/client.ts';
import { useBrokerQuery } from '../../api/queries.ts';
import { topicUrl } from '../../links.ts';
import { FormDialog, textOf } from '../../ui/dialog.tsx';
import { Field } from '../../ui/form.tsx';
import { readSettingLines } from '../settings/values.ts';

export function CreateTopicDialog({ onClose }: { onClose: () => void }): JSX.Element {
  const { data: broker } = useBrokerQuery();
  const [, navigate] = useLocation();
  async function create(form: FormData): Promise<string> {
    const [name, policy] = [textOf(form, 'name').trim(), textOf(form, 'policy')];
    const [partitions, replicas] = ['partitions', 'replicas'].map(
      (each) => Number(textOf(form, each)) || undefined,
    );
    const config = readSettingLines(textOf(form, 'settings'));
    if (policy !== '' && (config['cleanup.policy'] ??= policy) !== policy)
      throw new Error('The further settings name another cleanup.policy; remove that line.');
    await call('POST /api/topics', { body: { name, partitions, replicas, config } });
    navigate(topicUrl(name));
    return `Created the topic ${name}.`;
  }
  return (
    <FormDialog title="Create a topic" submitLabel="Create topic" onSubmit={create} onClose={onClose}>
      <Field label="Name">
        <input name="name" required autocomplete="off" spellcheck={false} />
      </Field>
      <div class="fields">
        <Field label="Partitions">
          <input name="partitions" type="number" min={1} placeholder="Default" />
        </Field>
        {broker && broker.form !== 'lone' && (
          <Field label="Replicas">
            <input name="replicas" type="number" min={1} placeholder="Default" />
          </Field>
        )}
        <Field label="Cleanup policy">
          <select name="policy">
            <option value="">Default</option>
            <option>delete</option>
            <option>compact</option>
            <option>compact,delete</option>
          </select>
        </Field>
      </div>
      <Field label="Further settings" hint="One name=value on each line. Durations and sizes may have units.">
        <textarea
          name="settings"
          rows={3}
          spellcheck={false}
          placeholder={'retention.ms=7d\nmax.message.bytes=10MiB'}
        />
      </Field>
    </FormDialog>
  );
}
