import type { JSX } from 'preact';
import { Route, Switch } from 'wouter-preact';
import { NotFound } from '../../ui/page.tsx';
import { TopicList } from './list.tsx';

export function TopicsSection(): JSX.Element {
  return (
    <Switch>
      <Route path="/topics" component={TopicList} />
      <Route component={NotFound} />
    </Switch>
  );
}
