/** A topic's records: the toolbar, one page of them, and the open record. */
import './records.css';
import { Download, Forward, Plus } from 'lucide-preact';
import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ShownRecord, TopicDetails } from '../../api/types.ts';
import { Button } from '../../ui/button.tsx';
import { formatCount } from '../../ui/format.ts';
import { Notice } from '../../ui/states.tsx';
import { useUrlState } from '../../ui/url-state.ts';
import { idOf } from './feed.ts';
import { useRecordKeys } from './keys.ts';
import { RecordList, type Selection } from './list.tsx';
import { RecordPanel } from './panel.tsx';
import { ProduceDialog } from './produce.tsx';
import { changeQuery, heldBackOffsets, setParameters, useRecordQuery } from './query.ts';
import { FeedStatus, Pager } from './status.tsx';
import { ExtraChoices, Toolbar } from './toolbar.tsx';
import { ExportDialog, ReplayDialog } from './transfer-dialogs.tsx';
import { useFeed, useGeneration } from './use-feed.ts';

/** The rows stay still for this long after the pointer has moved over them, so that a click hits the row it aims at. */
const POINTER_HOLD_MS = 1500;
const NOTHING: Selection = new Map();

export function RecordsView({ topic }: { topic: TopicDetails }): JSX.Element {
  const query = useRecordQuery(topic.topic);
  const generation = useGeneration(topic);
  const feed = useFeed(topic, query, generation);
  const { records = [], waiting, newer, search } = feed.state;
  const [openId, setOpenId] = useUrlState('record');
  const [paused, setPaused] = useUrlState('paused');
  const [selection, setSelection] = useState(NOTHING);
  const [dialog, setDialog] = useState<'produce' | 'export' | 'replay' | ShownRecord>();
  const list = useRef<HTMLDivElement>(null);
  const pointerMovedAt = useRef(-Infinity);
  const step = useRecordKeys(feed, query, openId, list);
  const place = /^(\d{1,9}):(\d{1,15})$/.exec(openId);

  feed.isHeld = () =>
    paused !== '' ||
    (records.length > 0 &&
      (place !== null ||
        selection.size > 0 ||
        performance.now() - pointerMovedAt.current < POINTER_HOLD_MS ||
        list.current!.getBoundingClientRect().top < 0 ||
        list.current!.querySelector(':focus-visible') !== null));

  function resume(): void {
    setParameters({ paused: '', record: '' });
    setSelection(NOTHING);
    scrollTo(0, 0);
    feed.draw(true);
  }

  useLayoutEffect(() => setSelection(NOTHING), [generation]);
  // Paging towards the newest records ends at the live page.
  const hasReachedEnd = query.from === 'newest' && !!query.after && !!feed.state.records && !newer;
  useLayoutEffect(() => {
    if (hasReachedEnd) setParameters({ after: '' });
  }, [hasReachedEnd]);

  const close = (): void => setDialog(undefined);
  const transfer = { topic, query, selected: [...selection.values()], onClose: close };
  const produce = !topic.isInternal && (
    <Button variant="primary" icon={Plus} onClick={() => setDialog('produce')}>
      Produce
    </Button>
  );
  return (
    <>
      <Toolbar topic={topic} query={query} action={produce} />
      {waiting && <Notice tone="warn">{waiting}</Notice>}
      <section
        class="card records"
        aria-label="Records"
        aria-busy={!feed.state.records || search?.state === 'progress'}
      >
        <div class="card-head records-head">
          <FeedStatus
            feed={feed}
            query={query}
            heldBackOffsets={heldBackOffsets(topic, query)}
            isPaused={paused !== ''}
            onPause={() => setPaused('true')}
            onResume={resume}
          />
          <div class="row">
            {selection.size === 0 ? (
              <ExtraChoices query={query} />
            ) : (
              <>
                <strong>{formatCount(selection.size)} selected</strong>
                <Button size="small" variant="quiet" onClick={() => setSelection(NOTHING)}>
                  Clear
                </Button>
              </>
            )}
            <Button size="small" icon={Forward} onClick={() => setDialog('replay')}>
              Replay
            </Button>
            <Button size="small" icon={Download} onClick={() => setDialog('export')}>
              Export
            </Button>
          </div>
        </div>
        <div class="records-body">
          <div
            ref={list}
            class="records-list"
            onPointerMove={({ movementX, movementY }) => {
              // A browser also sends this event, without a movement, when the rows move under a resting pointer.
              if (movementX || movementY) pointerMovedAt.current = performance.now();
            }}
            onPointerLeave={() => (pointerMovedAt.current = -Infinity)}
          >
            <RecordList
              {...{ topic, query, feed, openId, selection }}
              onOpen={setOpenId}
              onSelect={setSelection}
            />
            <Pager feed={feed} query={query} />
          </div>
          {place && (
            <RecordPanel
              topic={topic}
              partition={Number(place[1])}
              offset={Number(place[2])}
              generation={generation}
              row={records.find((each) => idOf(each) === openId)}
              onStep={step}
              onLocate={() =>
                changeQuery({
                  from: 'offset',
                  at: place[2]!,
                  partition: place[1]!,
                  record: openId,
                  text: '',
                  key: '',
                  header: '',
                  field: '',
                })
              }
              onEdit={setDialog}
              onClose={() => setOpenId('')}
            />
          )}
        </div>
      </section>
      {dialog === 'produce' && <ProduceDialog topic={topic} onClose={close} />}
      {typeof dialog === 'object' && <ProduceDialog topic={topic} original={dialog} onClose={close} />}
      {dialog === 'export' && <ExportDialog {...transfer} />}
      {dialog === 'replay' && <ReplayDialog {...transfer} />}
    </>
  );
}
