<?xml version="1.0"?>
<!-- One process on loopback, for trials and tests. hbase.sh sets rfgate.dir and rfgate.port. -->
<configuration>
  <property><name>hbase.tmp.dir</name><value>${rfgate.dir}</value></property>
  <property><name>hbase.zookeeper.property.clientPort</name><value>${rfgate.port}</value></property>
  <property><name>hbase.zookeeper.quorum</name><value>127.0.0.1</value></property>
  <property><name>hbase.master.ipc.address</name><value>127.0.0.1</value></property>
  <property><name>hbase.regionserver.ipc.address</name><value>127.0.0.1</value></property>
  <property><name>hbase.master.hostname</name><value>localhost</value></property>
  <property><name>hbase.unsafe.regionserver.hostname</name><value>localhost</value></property>
  <property><name>hbase.master.port</name><value>0</value></property>
  <property><name>hbase.regionserver.port</name><value>0</value></property>
  <property><name>hbase.master.info.port</name><value>-1</value></property>
  <property><name>hbase.regionserver.info.port</name><value>-1</value></property>
  <!-- A local folder lacks the sync guarantees of HDFS, and HBase would refuse to start on it. -->
  <property><name>hbase.unsafe.stream.capability.enforce</name><value>false</value></property>
</configuration>
