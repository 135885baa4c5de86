import type { VNode } from 'preact';
import { useState } from 'preact/hooks';

import type { MarkerList } from './answers';
import { formatCount, formatCountOf, formatDuration, formatTime } from './format';
import { selectionParameters, timeOfMarker, usePage } from './page';
import { Empty, Failure } from './parts/controls';
import { Cell, Grid, Heading, SortHeading } from './parts/grid';
import { Stack } from './parts/names';
import { useAnswer } from './server';

const LIMIT = 2000;

type Marker = MarkerList['markers'][number];

function MarkerNames({ answer }: { answer: MarkerList }): VNode {
  const { update } = usePage();
  const literal = (text: string): string => text.replace(/[*?\\]/g, '\\$&');
  return (
    <aside aria-label="Marker names">
      <table>
        <tr>
          <th>Name</th>
          <th>Count</th>
          <th>Time</th>
        </tr>
        {answer.names.map(({ provider, name, count, intervals, duration }, index) => (
          <tr key={index}>
            <td title={`${provider}/${name}`}>
              {intervals === 0 ? (
                name
              ) : (
                <button
                  type="button"
                  class="link"
                  title="Select the time during these"
                  onClick={() => update({ during: [literal(name)], from: null, to: null })}
                >
                  {name}
                </button>
              )}
            </td>
            <td>{formatCount(count)}</td>
            <td>{intervals > 0 && formatDuration(duration)}</td>
          </tr>
        ))}
      </table>
      {answer.nameCount > answer.names.length && (
        <p class="faint">
          … and {formatCountOf(answer.nameCount - answer.names.length, 'rarer name')}
        </p>
      )}
    </aside>
  );
}

function MarkerDetails({ marker, onClose }: { marker: Marker; onClose: () => void }): VNode {
  const page = usePage();
  return (
    <aside aria-label="Marker">
      <div class="buttons">
        {marker.to > marker.from && (
          <button
            type="button"
            onClick={() => page.update(timeOfMarker(page, marker, marker.process))}
          >
            Select its time
          </button>
        )}
        <button type="button" class="close" aria-label="Close" onClick={onClose}>
          ×
        </button>
      </div>
      <div class="full-name">
        <b>{marker.name}</b>
        {marker.fields.map((field, index) => (
          <div key={index}>{field}</div>
        ))}
      </div>
      {marker.stack !== null && <Stack id={marker.stack} />}
    </aside>
  );
}

export function MarkersView(): VNode {
  const page = usePage();
  const { answer, error } = useAnswer('markers', {
    ...selectionParameters(page),
    search: page.state.markerSearch,
    sort: page.state.markerSort,
    limit: LIMIT,
  });
  const [chosen, setChosen] = useState<Marker | null>(null);
  if (error !== undefined) return <Failure error={error} />;
  if (!page.overview.hasMarkers) {
    return (
      <Empty title="The trace has no markers">
        <p>
          They come from performance.mark() and performance.measure(), from Firefox, and from ETW
          providers.
        </p>
      </Empty>
    );
  }
  if (!answer) return <Empty title="Working…" />;
  if (answer.count === 0)
    return (
      <Empty
        title={
          page.state.markerSearch === ''
            ? 'No markers in this selection'
            : 'No marker in this selection has that name'
        }
      />
    );

  const current = chosen ? answer.markers.indexOf(chosen) : -1;
  return (
    <div class="view">
      <div class="summary">
        <output aria-label="Total">
          <b>{formatCountOf(answer.count, 'marker')}</b>
          {answer.count > LIMIT &&
            `; the ${page.state.markerSort === 'length' ? 'longest' : 'first'} ${formatCount(LIMIT)} are listed`}
        </output>
      </div>
      <div class="with-aside">
        <Grid
          label="Markers"
          rows={answer.markers}
          current={current}
          onMove={(marker) => {
            setChosen(marker);
            page.update({ cursor: marker.from }, true);
          }}
          onOpen={(marker) =>
            marker.to > marker.from && page.update(timeOfMarker(page, marker, marker.process))
          }
          heading={
            <>
              <SortHeading stateKey="markerSort" order="">
                Start
              </SortHeading>
              <SortHeading stateKey="markerSort" order="length">
                Length
              </SortHeading>
              <Heading kind="short text">Thread</Heading>
              <Heading kind="text">Name</Heading>
            </>
          }
          cellsOf={({ from, to, thread, name, fields }) => (
            <>
              <Cell kind="wide number">{formatTime(from)}</Cell>
              <Cell kind="wide number">{to > from && formatDuration(to - from)}</Cell>
              <Cell kind="short text">{thread}</Cell>
              <Cell kind="text">
                {name} <span class="faint">{fields.join(' ')}</span>
              </Cell>
            </>
          )}
        />
        {chosen && current >= 0 ? (
          <MarkerDetails marker={chosen} onClose={() => setChosen(null)} />
        ) : (
          <MarkerNames answer={answer} />
        )}
      </div>
    </div>
  );
}
