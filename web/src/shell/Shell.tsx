import { useQuery } from "@tanstack/react-query";
import { Activity, ChartColumn, FolderGit2, Inbox, Play, Ticket, Workflow, WifiOff } from "lucide-react";
import { Link, Outlet, ScrollRestoration, useLocation } from "react-router";

import { answerOf, api } from "../api/client";
import { useConnection } from "../api/connection";
import { workspace, workspaceHome } from "../api/workspace";
import { InboxCount } from "../inbox/InboxCount";
import { Toasts } from "../ui/toast";
import { links } from "./links";
import logo from "./logo.svg";
import styles from "./Shell.module.css";
import { SignIn } from "./SignIn";
import { ThemeButton } from "./ThemeButton";

const places = [
  { label: "Runs", to: links.runs(), Icon: Activity },
  { label: "Inbox", to: links.inbox(), Icon: Inbox, Count: InboxCount },
  { label: "Launch", to: links.launch(), Icon: Play },
  { label: "Templates", to: links.templates(), Icon: Workflow },
  { label: "Tickets", to: links.tickets(), Icon: Ticket },
  { label: "Spaces", to: links.spaces(), Icon: FolderGit2 },
  { label: "Spend", to: links.spend(), Icon: ChartColumn },
];

/** The screen stays mounted while the server is away or a token is asked for, so nothing typed is lost. */
export function Shell() {
  const connection = useConnection();
  const section = `/${useLocation().pathname.split("/")[1] ?? ""}`;
  const isEditing = section === links.editor();
  const current = isEditing ? links.templates() : section;
  return (
    <>
      {connection === "signedOut" && <SignIn />}
      <div className={styles.shell} data-narrow={isEditing || undefined} hidden={connection === "signedOut"}>
        <header className={styles.side}>
          <a className={styles.skip} href="#screen">
            Skip to the content
          </a>
          <Link to={links.runs()} className={styles.brand}>
            <img src={logo} alt="" width={24} height={24} />
            <span className={styles.label}>Stepwell</span>
          </Link>
          <WorkspaceChoice />
          <nav aria-label="Main">
            {places.map(({ label, to, Icon, Count }) => (
              <Link
                key={to}
                to={to}
                title={isEditing ? label : undefined}
                aria-current={to === current ? "page" : undefined}
              >
                <Icon aria-hidden />
                <span className={styles.label}>{label}</span>
                {Count && <Count />}
              </Link>
            ))}
          </nav>
          <ThemeButton className={styles.theme} />
        </header>
        <main id="screen" tabIndex={-1} className={styles.main}>
          {connection === "lost" && (
            <p role="alert" className={styles.lost}>
              <WifiOff aria-hidden />
              The server is not answering. Reconnecting… What you see may be out of date.
            </p>
          )}
          <Outlet />
        </main>
        <Toasts />
      </div>
      <ScrollRestoration getKey={(location) => location.pathname} />
    </>
  );
}

function WorkspaceChoice() {
  const { data } = useQuery({ queryKey: ["workspaces"], queryFn: () => answerOf(api.GET("/api/v1/workspaces")) });
  const names = data?.items.map((each) => each.name) ?? [];
  if (names.length < 2) return <p className={styles.workspace}>{names[0]}</p>;
  return (
    <select
      aria-label="Workspace"
      className={styles.workspaces}
      value={workspace ?? names[0]}
      onChange={(event) => location.assign(workspaceHome(event.target.value))}
    >
      {names.map((name) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
}
