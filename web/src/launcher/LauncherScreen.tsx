import { useQuery } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { Link, useNavigate, useSearchParams } from "react-router";

import { api, everyPage, type Schemas } from "../api/client";
import { POLL_MS } from "../api/queries";
import { useRunInputs } from "../run/reads";
import { links } from "../shell/links";
import { LinkButton } from "../ui/Button";
import { Callout } from "../ui/Callout";
import { Card } from "../ui/Card";
import { counted, shortId } from "../ui/format";
import { Screen } from "../ui/Screen";
import { Empty, Loaded } from "../ui/states";
import styles from "./LauncherScreen.module.css";
import { LaunchForm } from "./LaunchForm";
import { Unavailable } from "./Unavailable";

type Launchable = Schemas["Launchable"];

export default function LauncherScreen() {
  const [query] = useSearchParams();
  const [id, earlier] = [query.get("template"), query.get("from")];
  const launchable = useQuery({
    queryKey: ["launcher", "templates"],
    queryFn: ({ signal }) =>
      everyPage((cursor) => api.GET("/api/v1/launcher", { params: { query: { cursor } }, signal })),
    select: (all) => [...all].sort((one, other) => one.name.localeCompare(other.name)),
    refetchInterval: POLL_MS * 3,
  });
  return (
    <Screen title="Launch" about="Start a run of a template.">
      <Loaded query={launchable}>
        {(templates) => {
          const chosen = templates.find((each) => each.id === id);
          if (templates.length === 0 && id === null) return <Nothing />;
          return (
            <div className={styles.launcher} data-chosen={id !== null || undefined}>
              <Choice templates={templates} chosen={id} />
              <div key={`${id} ${earlier}`} className={styles.chosen}>
                {id === null && (
                  <Empty icon={Play} title="Choose a template">
                    <p>Its inputs appear here.</p>
                  </Empty>
                )}
                {id !== null && !chosen && <Unavailable id={id} />}
                {chosen &&
                  (earlier ? (
                    <Again template={chosen} run={earlier} />
                  ) : (
                    <LaunchForm template={chosen} given={new Map()} />
                  ))}
              </div>
            </div>
          );
        }}
      </Loaded>
    </Screen>
  );
}

function Nothing() {
  return (
    <Empty icon={Play} title="No template can be started by hand">
      <p>A template is listed here when it is switched on and has a manual trigger.</p>
      <LinkButton to={links.templates()}>See the templates</LinkButton>
    </Empty>
  );
}

function Choice({ templates, chosen }: { templates: Launchable[]; chosen: string | null }) {
  const navigate = useNavigate();
  const [search, setSearch] = useState("");
  const list = useRef<HTMLUListElement>(null);
  useEffect(() => {
    const current = list.current?.querySelector<HTMLElement>("[aria-current=true]");
    if (current) list.current?.scrollTo({ top: current.offsetTop - list.current.clientHeight / 2 });
  }, []);
  const words = search.toLowerCase().split(/\s+/);
  const found = templates.filter(({ id, name, description }) =>
    words.every((word) => `${id} ${name} ${description ?? ""}`.toLowerCase().includes(word)),
  );
  return (
    <Card isFlush className={styles.choice}>
      <form
        role="search"
        onSubmit={(event) => {
          event.preventDefault();
          if (found[0]) void navigate(links.launch(found[0].id), { replace: true });
        }}
      >
        <input
          type="search"
          aria-label="Search the templates"
          placeholder="Search the templates"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
      </form>
      <ul ref={list} aria-label="Templates">
        {found.map(({ id, name, description, inputs }) => (
          <li key={id}>
            <Link to={links.launch(id)} replace aria-current={id === chosen}>
              <strong className="clipped">{name}</strong>
              <span className="clipped soft small">{description ?? counted(inputs.length, "input")}</span>
            </Link>
          </li>
        ))}
      </ul>
      {found.length === 0 && (
        <p role="status" className="soft">
          No template that can be started matches.
        </p>
      )}
    </Card>
  );
}

function Again({ template, run }: { template: Launchable; run: string }) {
  const note = (
    <Callout>
      Filled in from run <Link to={links.run(run)}>{shortId(run)}</Link>. Every step runs anew, by the current version
      of the template.
    </Callout>
  );
  return (
    <Loaded query={useRunInputs(run)}>
      {({ values }) => <LaunchForm template={template} given={values} note={note} />}
    </Loaded>
  );
}
