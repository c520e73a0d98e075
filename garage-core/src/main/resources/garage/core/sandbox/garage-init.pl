# The first process of a sandbox: runs commands for the server, relays their output, relays connections to the server's
# proxy, and reaps orphans.
# Perl, because a shell cannot multiplex pipes and Debian and Ubuntu always have it. It loads no module, to start in 1 ms.
#
# A frame is a kind (1 byte), a command's id (4), a length (4) and that many bytes.
#   From the server: R run (the command, then NAME=value pairs, split by NUL), K kill, G kill its process group
#                    alone, D discard further output.
#   To the server:   O stdout, E stderr, X exit code (1 byte), C both streams closed.
use v5.20;

my ($AF_UNIX, $AF_INET, $SOCK_STREAM, $SHUT_WR, $WNOHANG) = (1, 2, 1, 1, 1);
my ($socket_path, $workspace, $proxy_port) = @ARGV;
my %running;    # pid => id
my %pipes;      # descriptor => { handle, id, kind }
my @groups;     # every command's process group, for when there is no PID namespace to end them
my $inbox = '';

# When the host runs out of memory, the kernel is to end a sandbox and not the server.
if (open my $score, '>', '/proc/self/oom_score_adj') { print $score 500 }
my $proxy;
if ($proxy_port) {
    socket($proxy, $AF_INET, $SOCK_STREAM, 0) && bind($proxy, pack 'S n C4 x8', $AF_INET, $proxy_port, 127, 0, 0, 1)
        && listen($proxy, 1024) or die "listen: $!\n";
}
my $server = dial();
$0 = 'garage-init';
$SIG{$_} = sub { } for qw(CHLD PIPE);    # Handlers, unlike IGNORE, interrupt select and are not inherited.

sub dial {
    socket(my $socket, $AF_UNIX, $SOCK_STREAM, 0) or die "socket: $!\n";
    connect($socket, pack 'S Z*', $AF_UNIX, $socket_path) or die "connect: $!\n";
    return $socket;
}

# Where the operator has opened the host's loopback, requests for the sandbox's own come here too. Its servers win.
sub dial_inside {
    my ($client, $request) = @_;
    my ($verb, $port) = $$request =~ m{^(\w+) (?:http://)?(?:127\.0\.0\.1|localhost):(\d+)} or return;
    socket my $local, $AF_INET, $SOCK_STREAM, 0 or return;
    return if $port == $proxy_port || !connect $local, pack 'S n C4 x8', $AF_INET, $port, 127, 0, 0, 1;
    if ($verb eq 'CONNECT') {
        syswrite $client, "HTTP/1.1 200 Connected\r\n\r\n";
        $$request = '';
    } else {
        $$request =~ s{ http://[^/ ]+/?(.*\n)}{ /$1Connection: close\r\n};
    }
    return $local;
}

# A process for each direction, so that neither can block the other.
sub relay_connection {
    accept my $client, $proxy or return;
    return if fork // 1;
    $SIG{$_} = 'DEFAULT' for qw(CHLD PIPE);
    close $_ for $server, $proxy, map { $_->{handle} } values %pipes;
    setsockopt $client, 6, 1, 1;    # TCP_NODELAY
    sysread $client, my $start, 65536 or exit;
    my $upstream = dial_inside($client, \$start) // dial();
    syswrite $upstream, $start;
    my ($from, $to) = ($client, $upstream);
    ($from, $to) = ($to, $from) if fork // exit;
    while (sysread $from, my $bytes, 65536) {
        substr $bytes, 0, syswrite($to, $bytes) // exit, '' while length $bytes;
    }
    shutdown $to, $SHUT_WR;
    exit;
}

sub quit {
    kill 'KILL', map { -$_ } @groups;
    exit;
}

sub tell_server {
    my $frame = pack 'a N N/a', @_;
    while (length $frame) {
        my $sent = syswrite $server, $frame;
        quit() if !defined $sent && $! != 4;    # EINTR
        substr $frame, 0, $sent // 0, '';
    }
}

sub run {
    my ($id, $command, @variables) = @_;
    my $pid = pipe(my $out, my $out_end) && pipe(my $err, my $err_end) ? fork : undef;
    if (!defined $pid) {
        tell_server(@$_) for ['E', $id, "cannot start the command: $!\n"], ['X', $id, chr 126], ['C', $id, ''];
    } elsif ($pid) {
        $running{$pid} = $id;
        push @groups, $pid if $$ != 1;
        $pipes{ fileno $out } = { handle => $out, id => $id, kind => 'O' };
        $pipes{ fileno $err } = { handle => $err, id => $id, kind => 'E' };
    } else {
        setpgrp;
        open STDOUT, '>&', $out_end;
        open STDERR, '>&', $err_end;
        %ENV = map { split /=/, $_, 2 } @variables;
        chdir $workspace and exec '/bin/bash', '-c', $command // '';
        print STDERR "cannot start the command: $!\n";
        exit 126;
    }
}

# The parent, process group and start time of every process in the sandbox.
sub processes {
    opendir my $proc, '/proc' or return;
    my %all;
    for my $pid (grep { /^\d+$/ } readdir $proc) {
        open my $stat, '<', "/proc/$pid/stat" or next;
        my @fields = split ' ', do { local $/; <$stat> } =~ s/.*\) //sr;
        $all{$pid} = { parent => $fields[1], group => $fields[2], began => $fields[19] } if @fields && $fields[0] ne 'Z';
    }
    return %all;
}

# Kills a command's group, and whatever left it with setsid: every tree that began after the command did.
# Older trees, such as a server that an earlier command started, and other running commands are spared.
sub kill_command {
    my ($id) = @_;
    my ($pid) = grep { $running{$_} == $id } keys %running or return;
    my %all = $$ == 1 ? processes() : ();
    my $command = $all{$pid};
    kill 'KILL', -$pid, $pid;
    for my $round ($command ? 1 .. 20 : ()) {
        my @strays = grep {
            my $top = $_;
            $top = $all{$top}{parent} while $all{$top} && $all{$top}{parent} > 1;
            my $tree = $all{$top};
            $tree && ($tree->{began} <=> $command->{began} || $top <=> $pid) >= 0
                && ($running{ $tree->{group} } // $id) == $id;
        } grep { $_ != 1 } keys %all or last;
        kill 'KILL', @strays;
        %all = processes();
    }
}

sub obey {
    sysread $server, $inbox, 65536, length $inbox or quit();
    while (length $inbox >= 9) {
        my ($kind, $id, $length) = unpack 'a N N', $inbox;
        last if length $inbox < 9 + $length;
        my $payload = substr substr($inbox, 0, 9 + $length, ''), 9;
        if    ($kind eq 'R') { run($id, split /\0/, $payload) }
        elsif ($kind eq 'K') { kill_command($id) }
        elsif ($kind eq 'G') { kill 'KILL', map { -$_, $_ } grep { $running{$_} == $id } keys %running }
        else                 { $_->{kind} = '' for grep { $_->{id} == $id } values %pipes }
    }
}

sub relay {
    my ($descriptor) = @_;
    my ($handle, $id, $kind) = @{ $pipes{$descriptor} }{qw(handle id kind)};
    if (sysread $handle, my $bytes, 65536) {
        tell_server($kind, $id, $bytes) if $kind;
        return;
    }
    delete $pipes{$descriptor};
    tell_server('C', $id, '') unless grep { $_->{id} == $id } values %pipes;
}

my $ready = 0;
while (1) {
    my %exited;
    while ((my $pid = waitpid -1, $WNOHANG) > 0) {
        $exited{ delete $running{$pid} } = $? & 127 ? 128 + ($? & 127) : $? >> 8 if $running{$pid};
    }
    # SIGCHLD can slip in just before select, most likely right after a pipe closed, so a command is also polled for.
    my $patience = %exited ? 0 : !%running ? undef : $ready > 0 ? 0.001 : 0.1;
    my $readable = '';
    vec($readable, $_, 1) = 1 for fileno $server, $proxy ? fileno $proxy : (), keys %pipes;
    $ready = select $readable, undef, undef, $patience;
    if ($ready > 0) {
        relay($_) for grep { vec $readable, $_, 1 } keys %pipes;
        obey() if vec $readable, fileno $server, 1;
        relay_connection() if $proxy && vec $readable, fileno $proxy, 1;
    }
    # After the pipes, so that what a command wrote comes before its exit code.
    tell_server('X', $_, chr $exited{$_}) for keys %exited;
}
