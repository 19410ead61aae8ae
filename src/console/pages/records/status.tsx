/** The lines above and below the list: whether it is live, how far a search has come, and the way to other pages. */
import { ArrowUp, ChevronLeft, ChevronRight, Pause, Play } from 'lucide-preact';
import type { JSX } from 'preact';
import { Button } from '../../ui/button.tsx';
import { formatCount, plural } from '../../ui/format.ts';
import { Badge } from '../../ui/states.tsx';
import type { Feed, FeedState } from './feed.ts';
import { neighbourOf, type Step } from './keys.ts';
import { changeQuery, isLive, type RecordQuery } from './query.ts';

interface Props {
  feed: Feed;
  query: RecordQuery;
}

function searchSummary({ state, scannedOffsets, totalOffsets }: NonNullable<FeedState['search']>): string {
  if (state === 'finished') return `Searched all ${plural(totalOffsets, 'offset')}`;
  const verb = { progress: 'Searching:', stopped: 'Stopped after', limit: 'Searched' }[state];
  return `${verb} ${formatCount(scannedOffsets)} of ${plural(totalOffsets, 'offset')}`;
}

export function FeedStatus(
  props: Props & { heldBackOffsets: number; isPaused: boolean; onPause: () => void; onResume: () => void },
): JSX.Element {
  const { feed, query, heldBackOffsets, isPaused, onPause, onResume } = props;
  const { search, heldCount, skippedCount, error, waiting } = feed.state;
  if (search?.state === 'progress' && !error)
    return (
      <div class="records-status">
        <Button key="stop" size="small" onClick={() => feed.stopSearch()}>
          Stop
        </Button>
        <progress aria-label="Search" value={search.scannedOffsets} max={search.totalOffsets} />
        <span class="muted ellipsis">{searchSummary(search)}</span>
      </div>
    );
  const [tone, label] =
    (error ?? waiting)
      ? ['warn', 'Waiting']
      : isPaused || heldCount
        ? ['neutral', isPaused ? 'Paused' : 'Held while you read']
        : ['ok', 'Live'];
  return (
    <div class="records-status">
      {isLive(query) ? (
        <>
          <Button size="small" icon={isPaused ? Play : Pause} onClick={isPaused ? onResume : onPause}>
            {isPaused ? 'Resume' : 'Pause'}
          </Button>
          <span class={`dot ${tone}`} />
          <span class="nowrap">{label}</span>
        </>
      ) : (
        <span class="nowrap">{query.from === 'newest' ? 'Newest first' : 'Oldest first'}</span>
      )}
      {!!heldCount && (
        <Button size="small" icon={ArrowUp} onClick={onResume}>
          {plural(heldCount, 'new record')}
        </Button>
      )}
      {!heldCount && !!skippedCount && (
        <span
          class="muted ellipsis"
          title="They came faster than the page could show them. The older pages have them all."
        >
          Skipped {plural(skippedCount, 'record')}
        </span>
      )}
      {heldBackOffsets > 0 && (
        <Badge
          tone="warn"
          title="A read_committed consumer stops there too. To see them, also show open transactions."
        >
          {plural(heldBackOffsets, 'offset')} behind an open transaction
        </Badge>
      )}
      {search && !error && <span class="muted ellipsis">{searchSummary(search)}</span>}
    </div>
  );
}

export function Pager({ feed, query }: Props): JSX.Element | null {
  const { records, older, newer, error, search } = feed.state;
  if (!records || error || !(older ?? newer) || search?.state === 'progress') return null;
  const isNewestFirst = query.from === 'newest';
  function button(step: Step): JSX.Element {
    const neighbour = neighbourOf(feed, query, step);
    const turn = (): void => (changeQuery(neighbour!), scrollTo(0, 0));
    return (
      <Button size="small" disabled={!neighbour} onClick={turn}>
        {step === -1 && <ChevronLeft />}
        {isNewestFirst === (step === 1) ? 'Older' : 'Newer'}
        {step === 1 && <ChevronRight />}
      </Button>
    );
  }
  return (
    <div class="table-foot records-pager">
      <span class="grow">
        {search ? plural(records.length, 'match', 'matches') : plural(records.length, 'record')} on this page
      </span>
      {!isLive(query) && (
        <Button
          size="small"
          variant="quiet"
          onClick={() => (changeQuery({ from: '', at: '' }), scrollTo(0, 0))}
        >
          Newest
        </Button>
      )}
      {button(-1)}
      {button(1)}
    </div>
  );
}
