/*! This page includes Preact, under the MIT licence. Copyright (c) 2015-present Jason Miller. */
import './styles/base.css';
import './styles/timeline.css';
import './styles/views.css';

import { render } from 'preact';

import { App } from './app';
import { ask } from './server';

ask('overview', {}).then(
  (overview) => {
    document.title = [overview.files[0], 'Tracelode'].filter(Boolean).join(' · ');
    render(<App overview={overview} />, document.body);
  },
  (error: Error) => render(<p role="alert">{error.message}</p>, document.body),
);
