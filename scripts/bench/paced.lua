-- For wrk: a pause between requests, so that measuring adds no load.
function delay() return 20 end
