# Reaches the server from inside a sandbox. After the server's socket, the arguments are one of:
#   credential VERB      git's credential helper: asks for a fresh token
#   attach NAME COMMAND  runs a command with the connection as its stdin and stdout
use v5.20;

my ($socket_path, $mode, @rest) = @ARGV;

sub ask {
    my ($path) = @_;
    # From its own folder, since a socket's path may have only 107 bytes.
    my ($folder, $name) = $socket_path =~ m{(.*)/(.*)};
    opendir my $here, '.';
    chdir $folder and socket my $server, 1, 1, 0 or die "garage: $!\n";
    connect $server, pack 'S Z*', 1, $name or die "garage: $!\n";
    chdir $here;
    syswrite $server, "GET /$path HTTP/1.0\r\n\r\n";
    my $head = '';
    1 while $head !~ /\r\n\r\n/ && sysread $server, $head, 1, length $head;
    exit 1 if $head !~ m{^HTTP/1.1 200};
    return $server;
}

if ($mode eq 'attach') {
    my $server = ask($rest[0]);
    open STDIN, '<&', $server;
    open STDOUT, '>&', $server;
    exec '/bin/bash', '-c', $rest[1];
} elsif ($rest[0] eq 'get') {
    my %asked = map { chomp; split /=/, $_, 2 } <STDIN>;
    print readline ask('git-credential/' . unpack 'H*', "$asked{protocol}://$asked{host}/$asked{path}");
}
